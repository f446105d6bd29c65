/** Whether a server keeps memory for visitors who have left. */
import { linearRegression, median } from 'simple-statistics';

/** @typedef {import('./statistics.js').Point} Point */

const WINDOWS = 9;
const FEWEST_VISITS = 50;
/** Less than this cannot be told from compiled code and caches or, in resident memory, from the heap's own growth. */
const BASES = {
  live: { name: 'live heap after garbage collection', bytesPerVisit: 2000, bytesInAll: 1e6 },
  resident: { name: 'resident memory', bytesPerVisit: 20_000, bytesInAll: 12e6 },
};

/**
 * A leak grows at the same pace late in a run as earlier, where a heap that is warming up levels off or jumps.
 * @param {Point[]} points memory against visits, in order
 * @param {{ bytesPerVisit: number, bytesInAll: number }} floor
 */
export function judgeRetention(points, floor) {
  const distinct = points.filter(([visits], at) => visits !== points[at + 1]?.[0]);
  const judged = distinct.slice(Math.floor(distinct.length / 3));
  const visits = (judged.at(-1)?.[0] ?? 0) - (judged[0]?.[0] ?? 0);
  if (judged.length < 3) return { bytesPerVisit: null, suspected: null };
  const slopes = judged.slice(1).map(([x, y], at) => (y - judged[at][1]) / (x - judged[at][0]));
  const bytesPerVisit = linearRegression(judged).m;
  const typical = median(slopes);
  const late = median(slopes.slice(-Math.ceil(slopes.length / 2)));
  const suspected =
    Math.min(typical, late) > Math.max(floor.bytesPerVisit, bytesPerVisit / 2) &&
    bytesPerVisit * visits > floor.bytesInAll;
  return { bytesPerVisit, suspected: suspected || (visits >= FEWEST_VISITS / 2 ? false : null) };
}

/**
 * @param {import('../record/reader.js').StoredTrial} trial
 * @returns {import('../public.js').TrialSummary['retention']}
 */
export function analyseRetention({
  ticks,
  samples,
  live,
  phases: { act = Infinity, acted = Infinity, end = Infinity },
}) {
  const visitsBy = (/** @type {number} */ atMs) =>
    ticks.reduce((sum, tick) => sum + (tick.atMs <= atMs ? (tick.counters.visits ?? 0) : 0), 0);
  const resident = samples.flatMap(({ atMs, rssBytes }) =>
    rssBytes === null ? [] : [{ atMs, bytes: rssBytes }],
  );
  const [readings, basis] = live.length > 0 ? [live, BASES.live] : [resident, BASES.resident];
  const during = readings.filter(({ atMs }) => atMs >= act && atMs <= acted);
  // The lowest reading of each stretch is the nearest to what survives a collection.
  const size = Math.max(1, Math.floor(during.length / WINDOWS));
  /** @type {Point[]} */
  const floors = [];
  for (let at = 0; at + size <= during.length; at += size) {
    const { atMs, bytes } = during
      .slice(at, at + size)
      .reduce((low, each) => (each.bytes < low.bytes ? each : low));
    floors.push([visitsBy(atMs), bytes]);
  }
  return {
    ...judgeRetention(floors, basis),
    visits: visitsBy(Infinity),
    basis: readings.length > 0 ? basis.name : null,
    beforeBytes: readings[0]?.bytes ?? null,
    peakBytes: readings.reduce((most, { bytes }) => Math.max(most, bytes), 0) || null,
    afterBytes: readings.findLast(({ atMs }) => atMs > end)?.bytes ?? null,
  };
}
