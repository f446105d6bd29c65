/** The server's event loop stands still without using the CPU. */
import { formatMs } from '../../../base/format.js';
import { arePingsLate, isLoopLate, isServerIdle } from '../limits.js';
import { changeIfProfiled, adviseOnWork, describeOwner, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ period }, { diagnosis }) {
    if (diagnosis) return diagnosis.cause === 'blocking' && { diagnosis };
    return isServerIdle(period) && (isLoopLate(period) || arePingsLate(period)) && { diagnosis, period };
  },
  action: changeIfProfiled,
  words({ diagnosis, period }) {
    const name = 'a blocked event loop';
    if (!diagnosis)
      return {
        name,
        evidence: [
          `The server used only ${percent(period.serverCores)} of a core, yet ${isLoopLate(period) ? 'its event loop stood still' : `even a ping took it ${formatMs(period.pingMs.p50)}`}, as in a blocking call or a stopped process.`,
        ],
      };
    const { blocked, durationMs } = diagnosis.time;
    return {
      name,
      evidence: [
        `In the profile, the server's event loop stood still in synchronous calls, using no CPU, for ${percent(blocked)} of ${formatMs(durationMs)}.`,
        ...describeOwner(diagnosis, 'was in'),
      ],
      advice: adviseOnWork(
        diagnosis,
        'makes no synchronous call',
        'Replace that call with an asynchronous one.',
      ),
    };
  },
};
