/** One client who does nothing. Whatever the server does then, the load did not cause. */
import { formatMs } from '../../../base/format.js';
import { isCrowded } from '../../judge/limits.js';
import { percent } from '../../judge/work.js';
import { EXPERIMENT, SLOW_MS } from '../../rules.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  applies: (_, { kind }) => kind === 'delay' || kind === 'cost',
  *run({ trial }) {
    const durationMs = Math.min(
      2 * EXPERIMENT.idleMs,
      Math.max(EXPERIMENT.idleMs, Number(trial.figures.durationMs)),
    );
    yield { params: { connections: 1, durationMs }, actors: 0, isProfiled: true };
  },
  read([
    {
      periods: { act },
      stored,
      diagnosis,
      figures,
    },
  ]) {
    const stalls = stored.samples.flatMap(({ atMs, loopDelayMs }) =>
      atMs > act.fromMs + 1000 && atMs <= act.toMs ? (loopDelayMs ?? []) : [],
    );
    const stallMs =
      stalls.length > 0
        ? Math.max(...stalls)
        : figures.latencyMs.ping
          ? figures.latencyMs.ping.max - figures.latencyMs.ping.min
          : null;
    if (figures.status !== 'complete' || (act.serverCores === null && stallMs === null)) return null;
    // On a crowded machine a stall may be another program's doing, but CPU time is the server's own.
    const ownStallMs = isCrowded(act) ? 0 : Number(stallMs);
    return {
      isYes: Number(act.serverCores) >= EXPERIMENT.idleCores || 2 * ownStallMs >= SLOW_MS,
      cores: act.serverCores,
      stallMs: ownStallMs,
      diagnosis,
    };
  },
  answer({ isYes, cores, stallMs }) {
    const facts = [
      cores !== null && `used ${percent(cores)} of a core`,
      (cores === null || 2 * stallMs >= SLOW_MS) && `stalled for up to ${formatMs(stallMs)}`,
    ];
    return `${isYes ? 'Yes' : 'No'}: with one client who did nothing, it ${facts.filter(Boolean).join(' and ')}.`;
  },
};
