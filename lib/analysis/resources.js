/** CPU, memory and traffic of both ends, from the server's samples and the shards' ticks. */
import { rangeOf } from './statistics.js';

/** @typedef {import('../record/reader.js').StoredTrial} StoredTrial */
/** @typedef {import('../record/schema.js').Entry<'tick'>} Tick */
/** @typedef {Pick<import('../record/schema.js').Entry<'sample'>, 'atMs' | 'online' | 'cpuSeconds' | 'rssBytes' | 'loopDelayMs' | 'bytesRead' | 'bytesWritten'>} Sample */
/** @typedef {{ fromMs: number, atMs: number, online: number, rate: number }} Interval */

/** The kernel counts CPU time in steps of 10 ms, which swamp a shorter interval. */
const SHORTEST_INTERVAL_MS = 150;
/** A server that uses this much of a core is at its limit: its JavaScript runs on one. */
export const FULL_CORE = 0.85;
const STRAIN = { busyShare: 0.9, busyForMs: 1000, blockedShare: 0.3, blockedForMs: 150 };

/**
 * How fast a running total grew between samples.
 * @param {Sample[]} samples
 * @param {'cpuSeconds' | 'bytesRead' | 'bytesWritten'} field
 * @returns {Interval[]} with `rate` per second
 */
export function intervalsOf(samples, field) {
  const known = samples.filter((sample) => sample[field] !== null);
  /** @type {Interval[]} */
  const intervals = [];
  let from = known[0];
  for (const sample of known) {
    const lengthMs = sample.atMs - from.atMs;
    const isOnlyChance = intervals.length === 0 && sample === known.at(-1) && lengthMs > 0;
    if (lengthMs < SHORTEST_INTERVAL_MS && !isOnlyChance) continue;
    const growth = Math.max(0, Number(sample[field]) - Number(from[field]));
    intervals.push({
      fromMs: from.atMs,
      atMs: sample.atMs,
      online: sample.online,
      rate: (1000 * growth) / lengthMs,
    });
    from = sample;
  }
  return intervals;
}

/**
 * A total that falls, as when a server restarts, counts on from there.
 * @param {Sample[]} samples
 * @param {'cpuSeconds' | 'bytesRead' | 'bytesWritten'} field
 */
function growthOf(samples, field) {
  const values = samples.map((sample) => sample[field]).filter((value) => value !== null);
  return values.length < 2
    ? null
    : values.reduce((sum, value, at) => sum + Math.max(0, value - (values[at - 1] ?? value)), 0);
}

/**
 * @param {Sample[]} samples
 * @returns {import('../public.js').Resources}
 */
export function summariseResources(samples) {
  /** @type {(field: Parameters<typeof intervalsOf>[1], scale: number) => import('../public.js').Range | null} */
  const rates = (field, scale) => {
    const intervals = intervalsOf(samples, field);
    const range = rangeOf(intervals.map(({ rate }) => rate * scale));
    const weighted = intervals.reduce(
      (sum, { rate, fromMs, atMs }) => sum + rate * scale * (atMs - fromMs),
      0,
    );
    return (
      range && { ...range, mean: weighted / (intervals[intervals.length - 1].atMs - intervals[0].fromMs) }
    );
  };
  const rssBytes = rangeOf(samples.map((sample) => sample.rssBytes));
  return {
    cpuSeconds: growthOf(samples, 'cpuSeconds'),
    peakRssBytes: rssBytes?.max ?? null,
    cpuPercent: rates('cpuSeconds', 100),
    rssBytes,
    loopDelayMs: rangeOf(samples.map((sample) => sample.loopDelayMs)),
    bytesRead: growthOf(samples, 'bytesRead'),
    bytesWritten: growthOf(samples, 'bytesWritten'),
    bytesReadPerSecond: rates('bytesRead', 1),
    bytesWrittenPerSecond: rates('bytesWritten', 1),
  };
}

/**
 * @param {Tick[]} ticks
 * @returns {Tick[][]}
 */
export function byShard(ticks) {
  /** @type {Map<number, Tick[]>} */
  const shards = new Map();
  for (const tick of ticks) if (!shards.get(tick.shard)?.push(tick)) shards.set(tick.shard, [tick]);
  return [...shards.values()];
}

/**
 * All shards as one generator: their nth ticks, which they take at the same point, added up.
 * @param {Tick[]} ticks
 * @returns {Sample[]}
 */
export function generatorSamples(ticks) {
  const shards = byShard(ticks);
  const length = Math.max(0, ...shards.map((own) => own.length));
  return Array.from({ length }, (_, at) => {
    const row = shards.map((own) => own[Math.min(at, own.length - 1)]);
    const sum = (/** @type {keyof Sample} */ field) => row.reduce((total, tick) => total + tick[field], 0);
    const most = (/** @type {keyof Sample} */ field) => Math.max(...row.map((tick) => tick[field]));
    return {
      atMs: most('atMs'),
      loopDelayMs: most('loopDelayMs'),
      online: sum('online'),
      cpuSeconds: sum('cpuSeconds'),
      rssBytes: sum('rssBytes'),
      bytesRead: sum('bytesRead'),
      bytesWritten: sum('bytesWritten'),
    };
  });
}

/**
 * How hard each end worked between two times.
 * @param {StoredTrial} trial
 * @param {number} fromMs
 * @param {number} toMs
 */
export function strainOf({ ticks, samples }, fromMs, toMs) {
  const shards = byShard(ticks).map((own) => {
    let [lengthMs, busyMs, blockedMs] = [0, 0, 0];
    for (const [at, tick] of own.entries()) {
      const middleMs = (tick.atMs + (own[at - 1]?.atMs ?? 0)) / 2;
      if (at === 0 || middleMs < fromMs || middleMs > toMs) continue;
      lengthMs += tick.atMs - own[at - 1].atMs;
      busyMs += tick.busyMs;
      blockedMs += tick.blockedMs;
    }
    const [busyShare, blockedShare] = [busyMs, blockedMs].map((ms) => Math.min(1, ms / (lengthMs || 1)));
    const isBusy = busyShare > STRAIN.busyShare && lengthMs > STRAIN.busyForMs;
    return {
      busyShare,
      blockedShare,
      isLimited: isBusy || (blockedShare > STRAIN.blockedShare && blockedMs > STRAIN.blockedForMs),
    };
  });
  const within = intervalsOf(samples, 'cpuSeconds').filter(
    (each) => each.fromMs + each.atMs >= 2 * fromMs && each.fromMs + each.atMs <= 2 * toMs,
  );
  const lengthMs = within.reduce((sum, each) => sum + each.atMs - each.fromMs, 0);
  return {
    isGeneratorLimited: shards.some((shard) => shard.isLimited),
    busyShare: Math.max(0, ...shards.map((shard) => shard.busyShare)),
    blockedShare: Math.max(0, ...shards.map((shard) => shard.blockedShare)),
    serverCores:
      lengthMs > 0
        ? within.reduce((sum, each) => sum + each.rate * (each.atMs - each.fromMs), 0) / lengthMs
        : null,
  };
}
