/** Timers, counters and errors, cut into ticks. Its memory does not grow with the run's length. */
import { performance } from 'node:perf_hooks';
import { Timer } from '../record/histogram.js';

/** @typedef {import('../record/schema.js').Entry<'tick'>} Tick */

const MAX_NAMES = 100;
const MAX_ERROR_KINDS = 50;

export class Ledger {
  /** When the latest delivery was counted. */
  deliveredAt = 0;
  /** @type {import('./slices.js').Slices | null} set where clients come and go */
  slices = null;
  /** @type {Map<string, number>} what the scenario has counted since the start */
  #totals = new Map();
  /** @type {Map<string, number>} */
  #reported = new Map();
  /** @type {Map<string, Timer | null>} */
  #timers = new Map();
  /** @type {Map<string, Tick['errors'][number]>} */
  #errors = new Map();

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

  /** @param {string} name a counter of the scenario's */
  total(name) {
    return this.#totals.get(name) ?? 0;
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

  /** @returns {Pick<Tick, 'counters' | 'timers' | 'errors'>} since the last tick */
  tick() {
    const counters = [...this.#totals].map(([name, total]) => [
      name,
      total - (this.#reported.get(name) ?? 0),
    ]);
    const timers = [...this.#timers].flatMap(([name, timer]) => (timer ? [[name, timer.toJSON()]] : []));
    const errors = [...this.#errors.values()];
    this.#reported = new Map(this.#totals);
    for (const name of this.#timers.keys()) this.#timers.set(name, null);
    this.#errors.clear();
    return { counters: Object.fromEntries(counters), timers: Object.fromEntries(timers), errors };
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
