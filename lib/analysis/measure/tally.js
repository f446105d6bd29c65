/** The running totals of a trial that is under way. Its memory does not grow with the trial's length. */
import { SLOW_MS } from '../../plan/thresholds.js';
import { Timer } from '../../record/histogram.js';
import { measure } from '../judge/thresholds.js';

/** @typedef {import('../../record/schema.js').Line} Line */
/** @typedef {import('../../record/schema.js').Entry<'sample'>} Sample */

/** The kernel counts CPU time in steps of 10 ms, which would swamp a shorter interval. */
const CPU_INTERVAL_MS = 900;

/** @type {WeakMap<object, [string, Timer][]>} several listeners want the timers of the same tick */
const decoded = new WeakMap();

/**
 * Adds the readings of one entry to timers, by name.
 * @param {Map<string, Timer>} timers
 * @param {Line} line
 */
export function addReadings(timers, line) {
  const named = (/** @type {string} */ name) =>
    timers.get(name) ?? /** @type {Timer} */ (timers.set(name, new Timer()).get(name));
  if (line.type === 'connection') {
    for (const name of /** @type {const} */ (['roundtrip', 'connect', 'auth', 'roomJoin'])) {
      const ms = line[`${name}Ms`];
      if (ms !== null) named(name).record(ms);
    }
  }
  if (line.type !== 'tick') return;
  const own =
    decoded.get(line) ?? Object.entries(line.timers).map(([name, each]) => [name, Timer.from(each)]);
  decoded.set(line, own);
  for (const [name, timer] of own) named(name).merge(timer);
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
  /** @type {Map<string, number>} the scenario's counters and the engine's */
  counters = new Map();
  /** The server as of its latest sample. What is not measured stays null. */
  server = /** @type {Record<'cpuSeconds' | 'cpuPercent' | 'rssBytes', number | null>} */ ({
    cpuSeconds: null,
    cpuPercent: null,
    rssBytes: null,
  });
  /** @type {Record<string, number>} */
  #peaks = {};
  #clientsWithErrors = 0;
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

  /** The numerator of the error rate: clients, or visits where clients come back. */
  get failures() {
    return this.counters.has('rejoins') ? this.errors : this.failedJoins + this.#clientsWithErrors;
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
    for (const [name, amount] of Object.entries({ ...line.bookkeeping, ...line.counters }))
      this.counters.set(name, this.count(name) + amount);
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
    const visits = this.joined + this.failedJoins + this.count('rejoins');
    const mark = this.#cpuMark;
    const summary = {
      errorRate: visits > 0 ? Math.min(1, this.failures / visits) : null,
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
          ? { late: timers.get('delivery')?.countAbove(SLOW_MS), duplicated: this.count('duplicated') }
          : null,
      counters: Object.fromEntries([...this.counters].map(([name, count]) => [name, { count }])),
    };
    return measure({ summary: /** @type {any} */ (summary), timers }, metric);
  }
}
