/** What one shard measures: the ledger that is judged, those that are kept apart, the traffic and its own load. */
import { performance } from 'node:perf_hooks';
import { watchEventLoop } from '../base/loop-watch.js';
import { restedMs } from '../net/flood.js';
import { createTraffic } from '../net/traffic.js';
import { BATCH_MS } from '../plan/reading.js';
import { SLOW_MS } from '../plan/thresholds.js';
import { Ledger } from './ledger.js';

/** @typedef {import('../record/schema.js').Entry<'tick'>} Tick */
/** @typedef {(typeof import('../record/metrics.js').APART)[number]} Apart */

const busyMs = () => performance.eventLoopUtilization().active - restedMs;

export class Metrics extends Ledger {
  traffic = createTraffic();
  startedAt = 0;
  #unattended = 0;
  /** @type {NonNullable<Tick['bookkeeping']>} what the engine has counted since the last tick */
  #bookkeeping = {};
  /** @type {Tick['untimed']} since the last tick */
  #untimed;
  /** @type {Partial<Record<Apart, Ledger>>} */
  #apart = {};
  #readLoop = watchEventLoop();
  #cpuAtStart = process.cpuUsage();
  #busyAtTick = 0;

  start() {
    this.startedAt = performance.now();
    this.#cpuAtStart = process.cpuUsage();
    this.#busyAtTick = busyMs();
    this.#readLoop();
  }

  /** @param {Apart} name */
  apart(name) {
    return (this.#apart[name] ??= new Ledger());
  }

  /**
   * @param {number} amount deliveries that were on their way to a client as it left
   * @param {number} slice
   */
  unattended(amount, slice) {
    this.#unattended += amount;
    this.slices?.count('unattended', amount, slice);
  }

  /** @param {number} leastMs a delivery that is not timed took at least this long */
  noteUntimed(leastMs) {
    // TCP's delayed acknowledgements can add 40 ms to the wait of a client that reads in batches.
    if (leastMs < BATCH_MS / 2) return;
    const untimed = (this.#untimed ??= { late: 0, slowestMs: 0 });
    if (leastMs > SLOW_MS) untimed.late++;
    if (leastMs > untimed.slowestMs) untimed.slowestMs = leastMs;
  }

  /** Deliveries that have not come. Only the sum over all shards means anything. */
  get missing() {
    return this.total('expected') - this.total('delivered') - this.#unattended;
  }

  /**
   * Counts for the engine, where no name of a scenario's can get in the way.
   * @param {(typeof import('../record/metrics.js').BOOKKEEPING)[number]} name
   */
  note(name) {
    this.#bookkeeping[name] = (this.#bookkeeping[name] ?? 0) + 1;
  }

  /** @returns {Omit<Tick, 'shard' | 'online' | 'link'>} counters, timers and errors since the last tick; the traffic since the start */
  tick() {
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const busy = busyMs();
    const apart = Object.entries(this.#apart).map(([name, ledger]) => [name, ledger.tick()]);
    const tick = {
      atMs: performance.now() - this.startedAt,
      cpuSeconds: (user + system) / 1e6,
      rssBytes: process.memoryUsage.rss(),
      busyMs: Math.max(0, busy - this.#busyAtTick),
      ...this.#readLoop(),
      ...this.traffic,
      events: this.traffic.events.tick(),
      bookkeeping: this.#bookkeeping,
      ...super.tick(),
      untimed: this.#untimed,
      ...(apart.length > 0 && { apart: Object.fromEntries(apart) }),
      slices: this.slices?.tick(),
    };
    this.#busyAtTick = busy;
    this.#bookkeeping = {};
    this.#untimed = undefined;
    return tick;
  }
}
