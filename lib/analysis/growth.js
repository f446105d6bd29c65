/** How the cost of joining grew with the number of clients. */
import { median } from 'simple-statistics';
import { byShard, intervalsOf } from './resources.js';
import { fitExponent, thin } from './statistics.js';

/** @typedef {import('./statistics.js').Point} Point */

export const SLOW_ROUNDTRIP_MS = 500;
export const CURVE_POINTS = 140;
const FEWEST_CLIENTS_TO_FIT = 10;

/**
 * @param {import('../record/reader.js').StoredTrial} trial
 * @param {import('../record/reader.js').StoredTrial['samples']} samples those of the measured period
 */
export function analyseGrowth({ connections, ticks, phases, params }, samples) {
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
  // With much of the crowd in flight at once, a running total says little about any one count.
  const canFit = joins.length >= FEWEST_CLIENTS_TO_FIT && (params.concurrency ?? 1) <= joins.length / 3;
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
      cpu: fit(cpuSpent),
    },
    joinUpdates: updates.at(-1)?.[1] ?? 0,
    /** What announcing each join once to those already in its room would take. */
    neededUpdates: [...roomSizes.values()].reduce((sum, size) => sum + (size * (size - 1)) / 2, 0),
    slowFromClients: findSlowPoint(roundtrips),
    curves: {
      updates,
      roundtrip: thin(roundtrips, CURVE_POINTS),
      cpu: thin(
        cpu.map(({ online, rate }) => [online, 100 * rate]),
        CURVE_POINTS,
      ),
      memory: thin(
        memory.map(({ online, rssBytes }) => [online, Number(rssBytes)]),
        CURVE_POINTS,
      ),
    },
  };
}

/**
 * The first slow join from which most of the next ones were slow too. One pause is not a limit.
 * @param {Point[]} roundtrips in order of client
 */
export function findSlowPoint(roundtrips) {
  const span = Math.min(Math.max(10, Math.ceil(roundtrips.length / 25)), 100);
  const found = roundtrips.find(
    ([, ms], at) =>
      ms > SLOW_ROUNDTRIP_MS &&
      median(roundtrips.slice(at, at + span).map(([, each]) => each)) > SLOW_ROUNDTRIP_MS,
  );
  return found?.[0] ?? null;
}
