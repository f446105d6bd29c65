/** How a server's memory grew with the visits that it had. */
import { linearRegression, median } from 'simple-statistics';
import { legsOf, plateauOf } from '../../plan/stages.js';
import { steadyPartOf } from './apart.js';

/** @typedef {import('./statistics.js').Point} Point */

const WINDOWS = 9;
const BASES = { live: 'live heap after garbage collection', resident: 'resident memory' };

/**
 * The growth for each visit after the first third, which is left to the warm-up: on the whole, typically, and late.
 * @param {Point[]} points memory against visits, in order
 */
export function measureGrowth(points) {
  const distinct = points.filter(([visits], at) => visits !== points[at + 1]?.[0]);
  const warm = distinct.slice(Math.floor(distinct.length / 3));
  if (warm.length < 3) return null;
  const slopes = warm.slice(1).map(([x, y], at) => (y - warm[at][1]) / (x - warm[at][0]));
  return {
    visits: warm[warm.length - 1][0] - warm[0][0],
    bytesPerVisit: linearRegression(warm).m,
    typical: median(slopes),
    late: median(slopes.slice(-Math.ceil(slopes.length / 2))),
  };
}

/** @param {import('../../record/stored-run.js').StoredTrial} trial */
export function measureRetention(trial) {
  const { ticks, samples, live, params, phases } = trial;
  const { act = Infinity, end = Infinity } = phases;
  const [steadyMs, acted] = steadyPartOf(trial, Infinity);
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
  const readings = live.length > 0 ? live : resident;
  const during = readings.filter(
    ({ atMs }) => atMs >= Math.max(steadyMs, act + fromMs) && atMs <= Math.min(acted, act + toMs),
  );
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
  const growth = measureGrowth(floors);
  return {
    growth,
    bytesPerVisit: growth?.bytesPerVisit ?? null,
    visits: visitsBy(Infinity),
    basis: readings.length > 0 ? BASES[live.length > 0 ? 'live' : 'resident'] : null,
    beforeBytes: readings[0]?.bytes ?? null,
    peakBytes: readings.reduce((most, { bytes }) => Math.max(most, bytes), 0) || null,
    afterBytes: readings.findLast(({ atMs }) => atMs > end)?.bytes ?? null,
  };
}
