/** CPU, memory and traffic of both ends, from the server's samples and the shards' ticks. */
import { rangeOf } from './statistics.js';

/** @typedef {import('../../record/schema.js').Entry<'tick'>} Tick */
/** @typedef {Pick<import('../../record/schema.js').Entry<'sample'>, 'atMs' | 'online' | 'cpuSeconds' | 'rssBytes' | 'loopDelayMs' | 'bytesRead' | 'bytesWritten'>} Sample */
/** @typedef {import('../../record/schema.js').Entry<'sample'>} ServerSample */
/** @typedef {{ fromMs: number, atMs: number, online: number, rate: number }} Interval */

/** The kernel counts CPU time in steps of 10 ms, and bytes move in bursts. Either would swamp a shorter interval. */
const SHORTEST_INTERVAL_MS = { cpuSeconds: 150, bytesRead: 1000, bytesWritten: 1000 };

/**
 * How fast a running total grew between samples.
 * @param {Sample[]} samples
 * @param {'cpuSeconds' | 'bytesRead' | 'bytesWritten'} field
 * @param {number} [shortestMs] samples that are closer together share an interval
 * @returns {Interval[]} with `rate` per second
 */
export function intervalsOf(samples, field, shortestMs = SHORTEST_INTERVAL_MS[field]) {
  const known = samples.filter((sample) => sample[field] !== null);
  /** @type {Interval[]} */
  const intervals = [];
  let from = known[0];
  for (const [at, sample] of known.entries()) {
    const lengthMs = sample.atMs - from.atMs;
    const isOnlyChance = intervals.length === 0 && sample === known.at(-1) && lengthMs > 0;
    // A busy server reports its bytes late, so an unchanged total may be stale, and the next one covers its time too.
    const isStale =
      field !== 'cpuSeconds' && sample[field] === known[at - 1]?.[field] && sample !== known.at(-1);
    if ((lengthMs < shortestMs || isStale) && !isOnlyChance) continue;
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
 * @returns {import('../../public.js').Resources}
 */
export function summariseResources(samples) {
  /** @type {(field: Parameters<typeof intervalsOf>[1], scale: number) => import('../../public.js').Range | null} */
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
 * @param {ServerSample[]} samples
 * @returns {import('../../public.js').TrialSummary['server']}
 */
export function summariseServer(samples) {
  const peak = (/** @type {'heapBytes' | 'pendingAcks' | 'queuedBytes'} */ field) =>
    rangeOf(samples.map((sample) => sample[field] ?? null))?.max ?? null;
  return {
    ...summariseResources(samples),
    peakHeapBytes: peak('heapBytes'),
    peakPendingAcks: peak('pendingAcks'),
    peakQueuedBytes: peak('queuedBytes'),
    processes: summariseProcesses(samples),
  };
}

/** @param {ServerSample[]} samples */
function summariseProcesses(samples) {
  const before = new Map(samples[0]?.byProcess?.map(({ pid, cpuSeconds }) => [pid, cpuSeconds]));
  /** @type {Map<number, import('../../public.js').ServerProcess>} */
  const processes = new Map();
  for (const { pid, cpuSeconds, rssBytes } of samples.flatMap(({ byProcess = [] }) => byProcess)) {
    processes.set(pid, {
      pid,
      cpuSeconds: Math.max(0, cpuSeconds - (before.get(pid) ?? 0)),
      peakRssBytes: Math.max(rssBytes, processes.get(pid)?.peakRssBytes ?? 0),
    });
  }
  return processes.size > 0 ? [...processes.values()].sort((a, b) => a.pid - b.pid) : null;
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
