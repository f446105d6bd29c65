/** Whether a server keeps memory for visitors who have left. */
import { linearRegression, median } from 'simple-statistics';
import { legsOf, plateauOf } from '../../plan/stages.js';

/** @typedef {import('./statistics.js').Point} Point */

const WINDOWS = 9;
/** Less growth than this cannot be told from compiled code and caches or, in resident memory, from the heap's own. */
const BASES = {
  live: { name: 'live heap after garbage collection', bytesPerVisit: 2000, bytesInAll: 1e6 },
  resident: { name: 'resident memory', bytesPerVisit: 20_000, bytesInAll: 12e6 },
};
/** A server is cleared only by a run that would have shown a leak of this much a visit, and saw far less. */
const CLEARING_BYTES_PER_VISIT = { visible: 10_000, seen: 3000 };

/**
 * A leak grows at the same pace late in a run as earlier, where a heap that is warming up levels off or jumps.
 * @param {Point[]} points memory against visits, in order
 * @param {{ bytesPerVisit: number, bytesInAll: number }} floor
 * @returns {Pick<NonNullable<import('../../public.js').TrialSummary['retention']>, 'verdict' | 'suspected' | 'bytesPerVisit' | 'smallestBytesPerVisit'>}
 */
export function judgeRetention(points, floor) {
  const distinct = points.filter(([visits], at) => visits !== points[at + 1]?.[0]);
  const judged = distinct.slice(Math.floor(distinct.length / 3));
  const visits = (judged.at(-1)?.[0] ?? 0) - (judged[0]?.[0] ?? 0);
  if (judged.length < 3)
    return { verdict: 'unclear', suspected: null, bytesPerVisit: null, smallestBytesPerVisit: null };
  const slopes = judged.slice(1).map(([x, y], at) => (y - judged[at][1]) / (x - judged[at][0]));
  const bytesPerVisit = linearRegression(judged).m;
  const typical = median(slopes);
  const late = median(slopes.slice(-Math.ceil(slopes.length / 2)));
  const grown = bytesPerVisit * visits;
  const isSteady = Math.min(typical, late) > bytesPerVisit / 2 && bytesPerVisit > 0;
  // A small leak needs more growth in all than a large one before it stands out.
  const isLeak =
    isSteady && grown > floor.bytesInAll * (Math.min(typical, late) > floor.bytesPerVisit ? 1 : 5);
  const smallestBytesPerVisit = Math.max(
    floor.bytesInAll / visits,
    Math.min(floor.bytesPerVisit, (5 * floor.bytesInAll) / visits),
  );
  const isClear =
    smallestBytesPerVisit <= CLEARING_BYTES_PER_VISIT.visible &&
    Math.min(bytesPerVisit, Math.max(late, bytesPerVisit / 2)) < CLEARING_BYTES_PER_VISIT.seen &&
    !(isSteady && grown > floor.bytesInAll);
  const verdict = isLeak ? 'leak' : isClear ? 'none' : 'unclear';
  return { verdict, suspected: verdict === 'unclear' ? null : isLeak, bytesPerVisit, smallestBytesPerVisit };
}

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @returns {import('../../public.js').TrialSummary['retention']}
 */
export function analyseRetention({
  ticks,
  samples,
  live,
  params,
  phases: { act = Infinity, acted = Infinity, end = Infinity },
}) {
  const visitsBy = (/** @type {number} */ atMs) =>
    ticks.reduce(
      (sum, tick) => sum + (tick.atMs <= atMs ? (tick.counters.visits ?? tick.bookkeeping?.rejoins ?? 0) : 0),
      0,
    );
  const { fromMs = Infinity, toMs = Infinity } = params.stages
    ? (plateauOf(legsOf(params.stages)) ?? {})
    : { fromMs: 0 };
  const resident = samples.flatMap(({ atMs, rssBytes }) =>
    rssBytes === null ? [] : [{ atMs, bytes: rssBytes }],
  );
  const [readings, basis] = live.length > 0 ? [live, BASES.live] : [resident, BASES.resident];
  const during = readings.filter(({ atMs }) => atMs >= act + fromMs && atMs <= Math.min(acted, act + toMs));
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
