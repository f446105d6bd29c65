/** How the messages that a server relays grow with the number of clients. */
import { linearRegression } from 'simple-statistics';

/** In a smaller group, n − 1 is too far from n for a slope to mean much. */
const FEWEST_CLIENTS = 4;
const FEWEST_COUNTS = 3;
const LEAST_SPREAD = 2;

/**
 * Fits the trials that differ from one only in their client count.
 * @param {import('./trial.js').MeasuredTrial[]} trials in which all that was asked for was done
 * @param {import('../../public.js').Params} like
 * @returns {{ exponent: number, points: import('./statistics.js').Point[] } | null} the points are in order of clients
 */
export function fitRelaying(trials, like) {
  const keyOf = (/** @type {typeof like} */ params) => JSON.stringify({ ...params, connections: 0 });
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const { params, relayed } of trials.map(({ figures }) => figures)) {
    if (relayed?.messages && params.connections >= FEWEST_CLIENTS && keyOf(params) === keyOf(like))
      counts.set(params.connections, relayed.messages);
  }
  const points = [...counts].sort((a, b) => a[0] - b[0]);
  if (points.length < FEWEST_COUNTS || points[points.length - 1][0] < LEAST_SPREAD * points[0][0])
    return null;
  return { exponent: linearRegression(points.map((point) => point.map(Math.log))).m, points };
}
