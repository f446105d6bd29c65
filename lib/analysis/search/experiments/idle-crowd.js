/** The same traffic twice, the second time among many more clients. Only a scan of everyone online notices them. */
import { formatMs, formatNumber } from '../../../base/format.js';
import { wantsCore } from '../../judge/limits.js';
import { costsOf } from '../../measure/costs.js';
import { EXPERIMENT } from '../../rules.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  applies: ({ trial, period, known }, { kind }) =>
    kind === 'delay' &&
    period === 'act' &&
    trial.sends > 0 &&
    wantsCore(trial.periods.act) &&
    trial.header.protocol.has.includes('rooms') &&
    !known['half-room']?.isYes &&
    !trial.stored.params.channel,
  *run(
    {
      trial: {
        stored: { params },
      },
    },
    most,
  ) {
    const quarter = Math.max(2, Math.floor(params.connections / 4));
    const roomSize = Math.min(params.roomSize ?? quarter, quarter);
    const actors = quarter - (quarter % roomSize);
    const durationMs = Math.min(Number(params.durationMs), EXPERIMENT.arrivalMs) || null;
    for (const connections of [actors, Math.min(most, 4 * actors)])
      yield { params: { connections, roomSize, durationMs }, actors };
  },
  read(trials) {
    const [alone, among] = trials.map((trial) => costsOf(trial).cpuMsPerSend);
    if (!alone || !among) return null;
    return {
      isYes: among >= EXPERIMENT.ratio * alone,
      alone,
      among,
      counts: trials.map(({ figures }) => figures.clients.joined),
    };
  },
  answer: ({ isYes, alone, among, counts }) =>
    `${isYes ? 'Yes' : 'No'}: the same messages cost the server ${formatMs(alone)} of CPU each with ${formatNumber(counts[0])} clients online, and ${formatMs(among)} with ${formatNumber(counts[1])}.${isYes ? ' So each message does work for everyone online.' : ''}`,
};
