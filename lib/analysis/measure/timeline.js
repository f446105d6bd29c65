/** A trial's timers and counters: in total, and second by second. */
import { Timer } from '../../record/histogram.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {{ atMs: number, latencyMs: Record<string, { p50: number, p95: number }>, perSecond: Record<string, number> }} Step */

const MOST_STEPS = 600;
const TICK_LEEWAY_MS = 200;

/** @type {(sums: Map<string, number>, name: string, amount: number) => void} */
const add = (sums, name, amount) => void sums.set(name, (sums.get(name) ?? 0) + amount);

/**
 * @param {Map<string, Timer>} timers
 * @param {string} name
 */
function timerIn(timers, name) {
  if (!timers.has(name)) timers.set(name, new Timer());
  return /** @type {Timer} */ (timers.get(name));
}

/**
 * @param {Map<string, Timer>} timers
 * @param {StoredTrial['connections']} connections
 */
function timeJoins(timers, connections) {
  for (const name of /** @type {const} */ (['roundtrip', 'connect', 'auth', 'roomJoin'])) {
    const field = /** @type {const} */ (`${name}Ms`);
    for (const connection of connections)
      if (connection[field] !== null) timerIn(timers, name).record(connection[field]);
  }
  return timers;
}

/**
 * The joins that started last. Those that ended last would be mostly the slow ones, whatever the load.
 * @param {StoredTrial} trial
 * @param {number} count
 */
export function timeLastJoins({ connections }, count) {
  return timeJoins(
    new Map(),
    connections.filter(({ index }) => index >= connections.length - count),
  );
}

/**
 * @param {StoredTrial} trial
 * @param {number} originMs steps are cut from here, so that the first second of the action is a whole step
 * @param {number} endMs
 */
export function mergeTicks({ connections, ticks }, originMs, endMs) {
  const stepMs = 1000 * Math.ceil(Math.max(1, endMs) / 1000 / MOST_STEPS);
  /** @type {Map<number, { ticks: typeof ticks, joins: number[] }>} */
  const groups = new Map();
  const groupAt = (/** @type {number} */ atMs) => {
    const number = Math.ceil((Math.min(atMs, endMs) - originMs) / stepMs);
    const group = groups.get(number) ?? { ticks: [], joins: [] };
    groups.set(number, group);
    return group;
  };
  // Ticks come at whole half seconds of the action, give or take, and describe the time before them.
  for (const tick of ticks) groupAt(tick.atMs - TICK_LEEWAY_MS).ticks.push(tick);
  for (const { startMs, roundtripMs } of connections)
    if (roundtripMs !== null) groupAt(startMs).joins.push(roundtripMs);

  const timers = timeJoins(new Map(), connections);
  const joinTimers = new Set(timers.keys());
  /** @type {Map<string, number>[]} */
  const [counters, bookkeeping] = [new Map(), new Map()];
  /** @type {Step[]} */
  const steps = [];
  for (const [number, group] of [...groups].sort((a, b) => a[0] - b[0])) {
    /** @type {Map<string, Timer>} */
    const own = new Map();
    /** @type {Map<string, number>} */
    const perSecond = new Map();
    for (const ms of group.joins) timerIn(own, 'roundtrip').record(ms);
    for (const tick of group.ticks) {
      for (const [name, amount] of Object.entries(tick.counters)) add(counters, name, amount);
      for (const [name, amount] of Object.entries(tick.bookkeeping ?? {})) add(bookkeeping, name, amount);
      for (const [name, amount] of Object.entries({ ...tick.bookkeeping, ...tick.counters }))
        add(perSecond, name, (1000 * amount) / stepMs);
      mergeTimers(tick.timers, [timers, own]);
    }
    const latencyMs = [...own].map(([name, timer]) => [
      name,
      { p50: timer.percentile(50), p95: timer.percentile(95) },
    ]);
    steps.push({
      atMs: originMs + number * stepMs,
      latencyMs: Object.fromEntries(latencyMs),
      perSecond: Object.fromEntries(perSecond),
    });
  }
  return { timers, joinTimers, counters, bookkeeping, steps };
}

/**
 * @param {Record<string, import('../../record/histogram.js').StoredTimer>} stored
 * @param {Map<string, Timer>[]} sums each gets them all
 */
export function mergeTimers(stored, sums) {
  for (const name in stored) {
    const timer = decode(stored[name]);
    if (timer) for (const into of sums) timerIn(into, name).merge(timer);
  }
}

/**
 * @param {Map<string, Timer>} timers
 * @returns {Record<string, import('../../public.js').Latency>}
 */
export function latenciesIn(timers) {
  return Object.fromEntries(
    [...timers].map(([name, timer]) => {
      const [p50, p95, p99] = [50, 95, 99].map((percent) => timer.percentile(percent));
      const { count, minMs: min, maxMs: max, sumMs } = timer;
      return [name, { count, min, mean: sumMs / count, p50, p95, p99, max }];
    }),
  );
}

/** @param {import('../../record/histogram.js').StoredTimer} stored */
function decode(stored) {
  try {
    const timer = Timer.from(stored);
    return timer.count > 0 ? timer : null;
  } catch {
    return null;
  }
}
