/** The running totals of a trial, whether it is under way or stored. Its memory does not grow with the trial's length. */
import { SLOW_MS } from '../rules.js';
import { Timer } from '../../record/histogram.js';
import { measure } from './metric.js';

/** @typedef {import('../../record/schema.js').Line} Line */
/** @typedef {import('../../record/schema.js').Entry<'sample'>} Sample */

/** The kernel counts CPU time in steps of 10 ms, which would swamp a shorter interval. */
const CPU_INTERVAL_MS = 900;

export const JOIN_TIMERS = /** @type {const} */ (['roundtrip', 'connect', 'auth', 'roomJoin']);

/** @type {{ stored: object | null, timers: [string, Timer][] }} several listeners want the timers of the same tick */
let latest = { stored: null, timers: [] };

/** @type {(timers: Map<string, Timer>, name: string) => Timer} */
const timerIn = (timers, name) =>
  timers.get(name) ?? /** @type {Timer} */ (timers.set(name, new Timer()).get(name));

/**
 * @param {Map<string, Timer>} timers
 * @param {Record<string, import('../../record/histogram.js').StoredTimer>} stored one that is damaged is left out
 */
export function addTimers(timers, stored) {
  if (latest.stored !== stored) {
    latest = { stored, timers: [] };
    for (const name in stored) {
      try {
        latest.timers.push([name, Timer.from(stored[name])]);
      } catch {
        continue;
      }
    }
  }
  for (const [name, timer] of latest.timers) if (timer.count > 0) timerIn(timers, name).merge(timer);
}

/**
 * Adds the readings of one entry to timers, by name.
 * @param {Map<string, Timer>} timers
 * @param {Line} line
 */
export function addReadings(timers, line) {
  if (line.type === 'tick') addTimers(timers, line.timers);
  if (line.type === 'tick' && line.untimed) timers.get('delivery')?.raiseMax(line.untimed.slowestMs);
  if (line.type !== 'connection') return;
  for (const name of JOIN_TIMERS) {
    const ms = line[`${name}Ms`];
    if (ms !== null) timerIn(timers, name).record(ms);
  }
}

export class Tally {
  /** The time of the latest tick. */
  atMs = 0;
  /** @type {import('../../record/stored-run.js').StoredTrial['phases']} */
  phases = {};
  joined = 0;
  failedJoins = 0;
  /** Every error, those of the joins among them. */
  errors = 0;
  /** @type {Map<string, Timer>} */
  timers = new Map();
  /** @type {Map<string, number>} the scenario's counters, and those of the engine that it has no namesake for */
  counters = new Map();
  /** @type {Map<string, number>} the engine's alone */
  bookkeeping = new Map();
  /** The server as of its latest sample. What is not measured stays null. */
  server = /** @type {Record<'cpuSeconds' | 'cpuPercent' | 'rssBytes', number | null>} */ ({
    cpuSeconds: null,
    cpuPercent: null,
    rssBytes: null,
  });
  /** @type {Record<string, number>} */
  #peaks = {};
  #clientsWithErrors = 0;
  #lateUntimed = 0;
  /** @type {number[]} by shard */
  #online = [];
  /** @type {import('../../record/schema.js').Entry<'tick'>[]} the latest of each shard */
  #ticks = [];
  /** @type {number | null} */
  #lastCpuSeconds = null;
  #cpuMark = { atMs: 0, cpuSeconds: 0 };

  get online() {
    return this.#online.reduce((sum, count) => sum + count, 0);
  }

  /** Where clients come back again and again, each visit counts, or one bad visit in a long run would condemn all. */
  get failures() {
    return this.bookkeeping.has('rejoins') ? this.errors : this.failedJoins + this.#clientsWithErrors;
  }

  get visits() {
    return this.joined + this.failedJoins + (this.bookkeeping.get('rejoins') ?? 0);
  }

  get errorRate() {
    return this.visits > 0 ? Math.min(1, this.failures / this.visits) : null;
  }

  /** The deliveries that were late, whether they were timed or not. */
  get late() {
    return (this.timers.get('delivery')?.countAbove(SLOW_MS) ?? 0) + this.#lateUntimed;
  }

  /** @param {string} name */
  count(name) {
    return this.counters.get(name) ?? 0;
  }

  /** @param {Line} line */
  add(line) {
    addReadings(this.timers, line);
    if (line.type === 'phase') this.phases[line.name] = line.atMs;
    if (line.type === 'sample' && this.phases.end === undefined) this.#addSample(line);
    if (line.type === 'trialEnd') this.#online = [];
    if (line.type === 'connection') {
      this[line.error ? 'failedJoins' : 'joined']++;
      if (line.error) this.errors++;
      else this.#online[line.shard] = (this.#online[line.shard] ?? 0) + 1;
    }
    if (line.type !== 'tick') return;
    this.atMs = Math.max(this.atMs, line.atMs);
    this.#online[line.shard] = line.online;
    this.#ticks[line.shard] = line;
    this.#lateUntimed += line.untimed?.late ?? 0;
    for (const [name, amount] of Object.entries({ ...line.bookkeeping, ...line.counters }))
      this.counters.set(name, this.count(name) + amount);
    for (const [name, amount] of Object.entries(line.bookkeeping ?? {}))
      this.bookkeeping.set(name, (this.bookkeeping.get(name) ?? 0) + amount);
    for (const { count, clients } of line.errors) {
      this.errors += count;
      this.#clientsWithErrors += clients.length;
    }
  }

  /** @param {Sample} sample */
  #addSample({ atMs, cpuSeconds, rssBytes, loopDelayMs }) {
    const { server } = this;
    server.rssBytes = rssBytes;
    if (cpuSeconds !== null) {
      if (this.#lastCpuSeconds === null) this.#cpuMark.atMs = atMs;
      // A total that falls, as when a server restarts, counts on from there.
      server.cpuSeconds =
        Number(server.cpuSeconds) + Math.max(0, cpuSeconds - (this.#lastCpuSeconds ?? cpuSeconds));
      this.#lastCpuSeconds = cpuSeconds;
      const lengthMs = atMs - this.#cpuMark.atMs;
      if (lengthMs >= CPU_INTERVAL_MS) {
        server.cpuPercent = (1e5 * (server.cpuSeconds - this.#cpuMark.cpuSeconds)) / lengthMs;
        this.#cpuMark = { atMs, cpuSeconds: server.cpuSeconds };
      }
    }
    for (const [name, value] of Object.entries({ rssBytes, loopDelayMs, cpuPercent: server.cpuPercent }))
      if (value !== null) this.#peaks[name] = Math.max(this.#peaks[name] ?? 0, value);
  }

  /**
   * A metric as it stands so far.
   * @param {import('../../plan/thresholds.js').Metric} metric
   * @returns {number | null} null also for one that only a finished trial gives
   */
  measure(metric) {
    const { timers, server } = this;
    const ticks = this.#ticks.filter(Boolean);
    const total = (/** @type {'cpuSeconds' | 'bytesRead' | 'updates' | 'updateBytes'} */ field) =>
      ticks.length > 0 ? ticks.reduce((sum, tick) => sum + tick[field], 0) : null;
    const mark = this.#cpuMark;
    const figures = {
      errorRate: this.errorRate,
      server: {
        cpuSeconds: server.cpuSeconds,
        cpuPercent: {
          max: this.#peaks.cpuPercent,
          mean: server.cpuPercent === null ? null : (1e5 * mark.cpuSeconds) / mark.atMs,
        },
        peakRssBytes: this.#peaks.rssBytes,
        loopDelayMs: { max: this.#peaks.loopDelayMs },
      },
      generator: { cpuSeconds: total('cpuSeconds'), bytesRead: total('bytesRead') },
      roomUpdates: timers.has('auth') ? { messages: total('updates'), bytes: total('updateBytes') } : null,
      messages:
        metric.path?.[0] === 'messages' && this.count('expected') > 0
          ? { late: this.late, duplicated: this.count('duplicated') }
          : null,
      counters: Object.fromEntries([...this.counters].map(([name, count]) => [name, { count }])),
    };
    return measure({ figures, timers }, metric);
  }
}
