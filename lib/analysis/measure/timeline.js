/** A trial's timers and counters: in total, and second by second. */
import { Tally, addReadings } from './tally.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../record/histogram.js').Timer} Timer */
/** @typedef {{ atMs: number, latencyMs: Record<string, { p50: number, p95: number }>, perSecond: Record<string, number> }} Moment */

const MOST_MOMENTS = 600;
const TICK_LEEWAY_MS = 200;

/**
 * The joins that started last. Those that ended last would be mostly the slow ones, whatever the load.
 * @param {StoredTrial} trial
 * @param {number} count
 */
export function timeLastJoins({ connections }, count) {
  /** @type {Map<string, Timer>} */
  const timers = new Map();
  for (const join of connections)
    if (join.index >= connections.length - count) addReadings(timers, { ...join, type: 'connection' });
  return timers;
}

/**
 * Plays a stored trial through the same tally that follows one under way.
 * @param {StoredTrial} trial
 * @param {number} originMs moments are cut from here, so that the first second of the action is a whole one
 * @param {number} endMs
 */
export function replay({ connections, ticks }, originMs, endMs) {
  const lengthMs = 1000 * Math.ceil(Math.max(1, endMs) / 1000 / MOST_MOMENTS);
  /** @type {Map<number, (import('../../record/schema.js').ShardEntry)[]>} */
  const groups = new Map();
  /** @type {(atMs: number, line: import('../../record/schema.js').ShardEntry) => void} */
  const place = (atMs, line) => {
    const number = Math.ceil((Math.min(atMs, endMs) - originMs) / lengthMs);
    if (!groups.get(number)?.push(line)) groups.set(number, [line]);
  };
  for (const join of connections) place(join.startMs, { ...join, type: 'connection' });
  // Ticks come at whole half seconds of the action, give or take, and describe the time before them.
  for (const tick of ticks) place(tick.atMs - TICK_LEEWAY_MS, { ...tick, type: 'tick' });

  const tally = new Tally();
  /** @type {Moment[]} */
  const moments = [...groups]
    .sort((a, b) => a[0] - b[0])
    .map(([number, lines]) => {
      const own = new Tally();
      for (const line of lines) {
        tally.add(line);
        // Of a join, only the whole is charted.
        own.add(
          line.type === 'connection' ? { ...line, connectMs: null, authMs: null, roomJoinMs: null } : line,
        );
      }
      const latencyMs = [...own.timers].map(([name, timer]) => [
        name,
        { p50: timer.percentile(50), p95: timer.percentile(95) },
      ]);
      return {
        atMs: originMs + number * lengthMs,
        latencyMs: Object.fromEntries(latencyMs),
        perSecond: Object.fromEntries(
          [...own.counters].map(([name, count]) => [name, (1000 * count) / lengthMs]),
        ),
      };
    });
  return { tally, moments };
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
