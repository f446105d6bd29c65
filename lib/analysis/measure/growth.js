/** How the cost of joining grew with the number of clients. */
import { median } from 'simple-statistics';
import { COLD_JOINS, SLOW_MS } from '../rules.js';
import { byShard, intervalsOf } from './resources.js';
import { fitExponent, thin } from './statistics.js';

/** @typedef {import('./statistics.js').Point} Point */

export const CURVE_POINTS = 140;
/**
 * A running total lacks the updates of the joins in flight, and those of other shards are a few joins old.
 * Either bends a short curve.
 */
const FEWEST_CLIENTS_TO_FIT = { oneShard: 10, forEachOfSeveral: 75, forEachInFlight: 10 };
/** Less CPU than this is mostly the server's warm-up. */
const LEAST_CPU_SECONDS_TO_FIT = 1;
const COST_POINTS = 25;
/** The kernel counts CPU time in steps of 10 ms. */
const LEAST_CPU_SECONDS_A_POINT = 0.05;

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {import('../../record/stored-run.js').StoredTrial['samples']} samples those of the measured period
 */
export function analyseGrowth({ connections, ticks, phases, params, shards }, samples) {
  const joinedMs = phases.joined ?? Infinity;
  const settledMs = phases.act ?? Infinity;
  const joins = connections.filter((connection) => connection.roundtripMs !== null);

  /** @param {'updates' | 'bytesRead'} field each join tells its own shard's running total */
  const runningTotal = (field) => {
    /** @type {Map<number, number>} */
    const latest = new Map();
    const stride = Math.ceil(joins.length / CURVE_POINTS);
    /** @type {Point[]} */
    const points = [];
    let total = 0;
    for (const [at, join] of joins.entries()) {
      total += join[field] - (latest.get(join.shard) ?? 0);
      latest.set(join.shard, join[field]);
      if ((at + 1) % stride === 0 && at + 1 < joins.length) points.push([at + 1, total]);
    }
    const drained = byShard(ticks).reduce(
      (sum, own) => sum + (own.findLast((tick) => tick.atMs <= settledMs)?.[field] ?? 0),
      0,
    );
    return joins.length > 0
      ? [...points, /** @type {Point} */ ([joins.length, Math.max(total, drained)])]
      : [];
  };
  const updates = runningTotal('updates');
  const joining = samples.filter(
    (sample, at) => sample.cpuSeconds !== null && (samples[at - 1]?.atMs ?? 0) <= joinedMs,
  );
  /** @type {Point[]} */
  const cpuSpent = joining.map(({ online, cpuSeconds }) => [
    online,
    Number(cpuSeconds) - Number(joining[0].cpuSeconds),
  ]);
  const fewest =
    shards > 1 ? shards * FEWEST_CLIENTS_TO_FIT.forEachOfSeveral : FEWEST_CLIENTS_TO_FIT.oneShard;
  const canFit =
    !params.stages &&
    joins.length >= fewest &&
    (params.concurrency ?? 1) <= joins.length / FEWEST_CLIENTS_TO_FIT.forEachInFlight;
  const fit = (/** @type {Point[]} */ points) => (canFit ? fitExponent(points) : null);
  const cpu = intervalsOf(samples, 'cpuSeconds').filter(
    ({ fromMs, atMs }, at) => at === 0 || fromMs + atMs <= 2 * joinedMs,
  );
  const memory = samples.filter(({ atMs, rssBytes }) => atMs <= settledMs && rssBytes !== null);

  /** @type {Map<string | null, number>} */
  const roomSizes = new Map();
  for (const { room } of joins) if (room) roomSizes.set(room, (roomSizes.get(room) ?? 0) + 1);
  const roundtrips = joins
    .toSorted((a, b) => a.index - b.index)
    .map(({ index, roundtripMs }) => /** @type {Point} */ ([index + 1, roundtripMs]));
  return {
    // The first client is announced to nobody, so updates are held against the joins after it.
    exponents: {
      messages: fit(updates.map(([joined, total]) => [joined - 1, total])),
      bytes: fit(runningTotal('bytesRead')),
      cpu: Number(cpuSpent.at(-1)?.[1]) >= LEAST_CPU_SECONDS_TO_FIT ? fit(cpuSpent) : null,
    },
    // Under stages, the updates of the joins cannot be told from those of the departures.
    joinUpdates: params.stages ? null : (updates.at(-1)?.[1] ?? 0),
    /** What announcing each join once to those already in its room would take. */
    neededUpdates: [...roomSizes.values()].reduce((sum, size) => sum + (size * (size - 1)) / 2, 0),
    slowFromClients: findSlowPoint(roundtrips),
    isCold: !params.stages && isCold(roundtrips, params.concurrency ?? 1),
    curves: {
      updates,
      roundtrip: thin(roundtrips, CURVE_POINTS),
      cpu: thin(
        cpu.map(({ online, rate }) => [online, 100 * rate]),
        CURVE_POINTS,
      ),
      cpuPerJoin: params.stages ? [] : costOfEachJoin(cpuSpent),
      memory: thin(
        memory.map(({ online, rssBytes }) => [online, Number(rssBytes)]),
        CURVE_POINTS,
      ),
    },
  };
}

/**
 * @param {Point[]} spent the clients online, and the server's CPU seconds until then
 * @returns {Point[]} the clients online, and the milliseconds that one more cost
 */
export function costOfEachJoin(spent) {
  const fewestJoins = Math.max(1, Number(spent.at(-1)?.[0]) / COST_POINTS);
  /** @type {Point[]} */
  const costs = [];
  let [from] = spent;
  for (const point of spent) {
    const [joins, seconds] = [point[0] - from[0], point[1] - from[1]];
    if (joins < fewestJoins || seconds < LEAST_CPU_SECONDS_A_POINT) continue;
    costs.push([from[0] + joins / 2, (1000 * seconds) / joins]);
    from = point;
  }
  return costs;
}

/**
 * Whether the joins that met a cold server are enough of all to set the p95.
 * @param {number} joins
 * @param {number | null} together how many start at once
 */
export const isSmallRun = (joins, together) => joins <= COLD_JOINS * (together ?? 1);

/**
 * @param {Point[]} roundtrips in order of client
 * @param {number} together
 */
function isCold(roundtrips, together) {
  const times = roundtrips.map(([, ms]) => ms);
  if (times.length === 0 || !isSmallRun(times.length, together)) return false;
  return times.length <= together || median(times.slice(0, together)) > 1.5 * median(times.slice(together));
}

/**
 * The client at which joins turned slow and mostly stayed slow. One pause is not a limit, even at the very end.
 * @param {Point[]} roundtrips in order of client
 */
export function findSlowPoint(roundtrips) {
  const span = Math.min(Math.max(10, Math.ceil(roundtrips.length / 25)), 100);
  const found = roundtrips.find(([, ms], at) => {
    const from = Math.max(0, Math.min(at, roundtrips.length - span));
    return ms > SLOW_MS && median(roundtrips.slice(from, from + span).map(([, each]) => each)) > SLOW_MS;
  });
  return found?.[0] ?? null;
}
