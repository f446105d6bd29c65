/** The same load again, on the same process. A cold start is over by then, and anything else comes back. */
import { formatMs } from '../../../base/format.js';
import { SLOW_MS } from '../../rules.js';
import { passes, slowestIn } from '../evidence.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  isEarly: true,
  applies({ trial, period }, { id, timer = '', limit = SLOW_MS }) {
    const ms =
      period === 'join'
        ? trial.stored.connections
            .toSorted((a, b) => a.index - b.index)
            .map(({ roundtripMs }) => Number(roundtripMs))
        : trial.moments.flatMap(({ latencyMs }) => latencyMs[timer]?.p95 ?? []);
    // It is worth asking only if the slowness began early, and had passed by the end or filled a very short trial.
    return (
      id === 'slow' &&
      ms.slice(0, Math.ceil(ms.length / 3)).some((each) => each > limit) &&
      (Number(ms.at(-1)) < limit ||
        (period === 'act' && ms.length <= 3 && Number(ms.at(-1)) <= Math.max(...ms.slice(0, -1))))
    );
  },
  *run({ trial }) {
    yield { warmUp: trial.stored.params.connections };
  },
  read([warm], { trial, period }) {
    const [before, after] = [trial, warm].map((each) => slowestIn(each, period));
    if (!before || !after) return null;
    // A stall that comes now and then may pass a percentile by chance, but not this.
    const isYes = passes(warm) && 2 * after.max < before.p95;
    return { isYes, before, after, resume: isYes ? { warmUp: warm.stored.warmUp } : undefined };
  },
  answer: ({ isYes, before, after }) =>
    `${isYes ? 'Yes' : 'No'}: the p95 of ${before.timer} was ${formatMs(before.p95)} at first, and ${formatMs(after.p95)} when the same process got the same load again.${isYes ? ' The search went on with a warm server.' : ''}`,
};
