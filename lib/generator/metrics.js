/** What one shard measures, cut into ticks. Its memory does not grow with the run's length. */
import { performance } from 'node:perf_hooks';
import { watchEventLoop } from '../base/loop-watch.js';
import { restedMs } from '../net/flood.js';
import { createTally } from '../net/wire.js';
import { Timer } from '../record/histogram.js';

/** @typedef {import('../record/schema.js').Entry<'tick'>} Tick */

const MAX_NAMES = 100;
const MAX_ERROR_KINDS = 50;

const busyMs = () => performance.eventLoopUtilization().active - restedMs;

export class Meter {
  tally = createTally();
  /** @type {Map<string, number>} since the start */
  totals = new Map();
  startedAt = 0;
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
   */
  count(name, amount = 1) {
    if (!Number.isFinite(amount)) throw new TypeError(`the counter ${name} needs a number`);
    const total = this.totals.get(name);
    if (total === undefined) checkName(name, this.totals);
    this.totals.set(name, (total ?? 0) + amount);
  }

  /**
   * @param {{ stage: string, code: string, message: string }} failure
   * @param {number | null} client its index, when this is that client's first error
   */
  error({ stage, code, message }, client) {
    if (this.#errors.size >= MAX_ERROR_KINDS && !this.#errors.has(`${stage} ${code}`)) code = 'OTHER';
    const kind = this.#errors.get(`${stage} ${code}`) ?? { stage, code, message, count: 0, clients: [] };
    this.#errors.set(`${stage} ${code}`, kind);
    kind.count++;
    if (client !== null) kind.clients.push(client);
  }

  /** @returns {Omit<Tick, 'shard' | 'online' | 'link'>} counters, timers and errors since the last tick; the tally since the start */
  tick() {
    const { user, system } = process.cpuUsage(this.#cpuAtStart);
    const { updates, updateBytes, bytesRead, bytesWritten } = this.tally;
    const busy = busyMs();
    const counters = [...this.totals].map(([name, total]) => [name, total - (this.#reported.get(name) ?? 0)]);
    const timers = [...this.#timers].flatMap(([name, timer]) => (timer ? [[name, timer.toJSON()]] : []));
    const tick = {
      atMs: performance.now() - this.startedAt,
      cpuSeconds: (user + system) / 1e6,
      rssBytes: process.memoryUsage.rss(),
      busyMs: Math.max(0, busy - this.#busyAtTick),
      ...this.#readLoop(),
      ...{ updates, updateBytes, bytesRead, bytesWritten },
      counters: Object.fromEntries(counters),
      timers: Object.fromEntries(timers),
      errors: [...this.#errors.values()],
    };
    this.#busyAtTick = busy;
    this.#reported = new Map(this.totals);
    for (const name of this.#timers.keys()) this.#timers.set(name, null);
    this.#errors.clear();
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
