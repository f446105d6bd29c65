/** The server's event loop has too much to do. */
import { formatMs } from '../../../base/format.js';
import { NOTICEABLE_MS } from '../../rules.js';
import { isServerBusy } from '../limits.js';
import { changeIfProfiled, adviseOnWork, describeOwner, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ kind, period }, { diagnosis, header, sends, experiments }) {
    const shownBy = [experiments['half-room'], experiments['idle-crowd']].filter(
      (each) => each?.periodName === period.name,
    );
    if (diagnosis)
      return (
        diagnosis.cause === 'cpu' && {
          diagnosis,
          shownBy,
          isForEveryone: shownBy.some((each) => each === experiments['idle-crowd'] && each?.isYes),
          advice: sends > 0 ? header.protocol.advice : undefined,
        }
      );
    // That a server was busy does not explain why it cost too much.
    return kind === 'delay' && isServerBusy(period) && { diagnosis, period, shownBy };
  },
  action: changeIfProfiled,
  words({ diagnosis, period, advice, isForEveryone }) {
    const name = "the server's CPU";
    if (!diagnosis) {
      const which = period.busiestCores < period.serverCores ? 'its busiest process' : 'it';
      return {
        name,
        evidence: [
          `The server gave out: ${which} used ${percent(period.busiestCores)} of a core, while the generator had time to spare.`,
        ],
      };
    }
    const { cpu, gc, durationMs, longestMs } = diagnosis.time;
    const stall = longestMs >= NOTICEABLE_MS ? `, and for up to ${formatMs(longestMs)} without a break` : '';
    return {
      name,
      evidence: [
        `In the profile, the server's event loop used the CPU for ${percent(cpu + gc)} of ${formatMs(durationMs)}${stall}.`,
        ...describeOwner(diagnosis, 'went to'),
      ],
      advice: adviseOnWork(
        diagnosis,
        isForEveryone ? 'does no work for everyone online' : 'does less work',
        advice ?? 'Use smaller rooms, or spread the rooms over more processes.',
      ),
    };
  },
};
