/** What one shard measures, cut into ticks. Its memory does not grow with the run's length. */
import { performance } from 'node:perf_hooks';
import { watchEventLoop } from '../base/loop-watch.js';
import { restedMs } from '../net/flood.js';
import { createTraffic } from '../net/traffic.js';
import { Timer } from '../record/histogram.js';

/** @typedef {import('../record/schema.js').Entry<'tick'>} Tick */

const MAX_NAMES = 100;
const MAX_ERROR_KINDS = 50;

const busyMs = () => performance.eventLoopUtilization().active - restedMs;

export class Metrics {
  traffic = createTraffic();
  startedAt = 0;
  /** When the latest delivery was counted. */
  deliveredAt = 0;
  /** @type {import('./slices.js').Slices | null} set where clients come and go */
  slices = null;
  #unattended = 0;
  /** @type {Map<string, number>} what the scenario has counted since the start */
  #totals = new Map();
  /** @type {NonNullable<Tick['bookkeeping']>} what the engine has counted since the last tick */
  #bookkeeping = {};
  /** @type {Map<string, number>} */
  #reported = new Map();
  /** @type {Map<string, Timer | null>} */
  #timers = new Map();
  /** @type {Map<string, Tick['errors'][number]>} */
  #errors = new Map();
  #readLoop = watchEventLoop();
  #cpuAtStart = process.cpuUsage();
  #busyAtTick = 0;

  start() {
    this.startedAt = performance.now();
    this.#cpuAtStart = process.cpuUsage();
    this.#busyAtTick = busyMs();
    this.#readLoop();
  }

  /**
   * @param {string} name
   * @param {number} ms
   */
  time(name, ms) {
    this.timeAside(name, ms);
    this.slices?.time(name, ms);
  }

  /**
   * For a timer that is no part of the load, and so has no say in how a stage went.
   * @param {string} name
   * @param {number} ms
   */
  timeAside(name, ms) {
    if (!Number.isFinite(ms)) throw new TypeError(`the timer ${name} needs a number of milliseconds`);
    let timer = this.#timers.get(name);
    if (!timer) {
      checkName(name, this.#timers);
      this.#timers.set(name, (timer = new Timer()));
    }
    timer.record(ms);
  }

  /**
   * @param {string} name
   * @param {number} [amount]
   * @param {number} [slice] where it belongs, if not in the present one
   */
  count(name, amount = 1, slice) {
    if (!Number.isFinite(amount)) throw new TypeError(`the counter ${name} needs a number`);
    const before = this.#totals.get(name);
    if (before === undefined) checkName(name, this.#totals);
    const total = (before ?? 0) + amount;
    if (Math.abs(total) > Number.MAX_SAFE_INTEGER)
      throw new RangeError(
        `the counter ${name} would pass ${Number.MAX_SAFE_INTEGER}, the most that can be counted exactly`,
      );
    this.#totals.set(name, total);
    if (name === 'delivered') this.deliveredAt = performance.now();
    if (name === 'delivered' || name === 'expected') this.slices?.count(name, amount, slice);
  }

  /**
   * @param {number} amount deliveries that were on their way to a client as it left
   * @param {number} slice
   */
  unattended(amount, slice) {
    this.#unattended += amount;
    this.slices?.count('unattended', amount, slice);
  }

  /** @param {string} name a counter of the scenario's */
  total(name) {
    return this.#totals.get(name) ?? 0;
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

  /**
   * @param {import('../base/errors.js').Failure} failure
   * @param {number | null} client its index, when this is that client's first error
   */
  error(failure, client) {
    const { stage } = failure;
    const hasRoom = this.#errors.size < MAX_ERROR_KINDS || this.#errors.has(`${stage} ${failure.code}`);
    const code = hasRoom ? failure.code : 'OTHER';
    const kind = this.#errors.get(`${stage} ${code}`) ?? { ...failure.toJSON(), code, count: 0, clients: [] };
    this.#errors.set(`${stage} ${code}`, kind);
    kind.count++;
    if (client !== null) kind.clients.push(client);
  }

  /** @returns {Omit<Tick, 'shard' | 'online' | 'link'>} counters, timers and errors since the last tick; the traffic since the start */
  tick() {
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const busy = busyMs();
    const counters = [...this.#totals].map(([name, total]) => [
      name,
      total - (this.#reported.get(name) ?? 0),
    ]);
    const timers = [...this.#timers].flatMap(([name, timer]) => (timer ? [[name, timer.toJSON()]] : []));
    const tick = {
      atMs: performance.now() - this.startedAt,
      cpuSeconds: (user + system) / 1e6,
      rssBytes: process.memoryUsage.rss(),
      busyMs: Math.max(0, busy - this.#busyAtTick),
      ...this.#readLoop(),
      ...this.traffic,
      events: this.traffic.events.tick(),
      bookkeeping: this.#bookkeeping,
      counters: Object.fromEntries(counters),
      timers: Object.fromEntries(timers),
      errors: [...this.#errors.values()],
      slices: this.slices?.tick(),
    };
    this.#busyAtTick = busy;
    this.#reported = new Map(this.#totals);
    for (const name of this.#timers.keys()) this.#timers.set(name, null);
    this.#errors.clear();
    this.#bookkeeping = {};
    return tick;
  }
}

/**
 * @param {string} name
 * @param {Map<string, unknown>} known
 */
function checkName(name, known) {
  if (!/^[a-z][\w-]{0,63}$/i.test(name) || name in Object.prototype) {
    throw new TypeError(
      `"${name}" cannot name a timer or counter; use a letter and then letters, digits, _ or -`,
    );
  }
  if (!known.has(name) && known.size >= MAX_NAMES)
    throw new RangeError(`a scenario may have ${MAX_NAMES} timers and as many counters`);
}
