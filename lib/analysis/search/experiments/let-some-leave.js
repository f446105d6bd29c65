/** The server is filled, some clients leave, and others come. Under a cap they get the free places. */
import { formatNumber } from '../../../base/format.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  isEarly: true,
  applies: ({ known }) => known['join-slower']?.isSameCount && known['join-slower'].admitted > 0,
  *run({ known }) {
    const { admitted, rate } = /** @type {NonNullable<(typeof known)[string]>} */ (known['join-slower']);
    const fewer = admitted - Math.ceil(admitted / 5);
    /** @type {[number, number][]} */
    const stages = [
      [Math.ceil((1000 * admitted) / rate), admitted],
      [500, admitted],
      [500, fewer],
      [1500, fewer],
      [1000, admitted],
      [500, admitted],
    ];
    const durationMs = stages.reduce((sum, [ms]) => sum + ms, 0);
    yield { params: { connections: admitted, stages, durationMs, concurrency: null, rate: null }, actors: 0 };
  },
  read([{ figures }]) {
    const newcomers = figures.counters.rejoins?.count ?? 0;
    const refused = figures.errors.reduce((sum, { count }) => sum + count, 0);
    return newcomers > 0 ? { isYes: refused === 0, newcomers, refused } : null;
  },
  answer: ({ isYes, newcomers, refused }) =>
    isYes
      ? `Yes: ${formatNumber(newcomers)} left the full server, and as many others got in.`
      : `No: ${formatNumber(newcomers)} left the full server, and ${formatNumber(refused)} were still refused. So it counts logins over a longer time, or never frees a place.`,
};
