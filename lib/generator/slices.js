/**
 * A staged trial's results, kept apart by when each thing began. A message that was sent at the peak and arrives
 * after it so counts against the peak.
 */
import { Timer } from '../record/histogram.js';

/** @typedef {NonNullable<import('../record/schema.js').Entry<'tick'>['slices']>[number]} StoredSlice */
/** @typedef {'expected' | 'delivered' | 'unattended' | 'joins' | 'errors' | 'erred'} Count */

export class Slices {
  /** @type {Map<number, { counts: Record<Count, number>, timers: Map<string, Timer> }>} since the last tick */
  #touched = new Map();
  /** The slice last looked up, from which the next is seldom far. */
  #near = 0;
  #slices;
  #originMs;

  /**
   * @param {import('../plan/stages.js').Slice[]} slices
   * @param {number} originMs
   */
  constructor(slices, originMs) {
    this.#slices = slices;
    this.#originMs = originMs;
  }

  /** @param {number} moment */
  at(moment) {
    const atMs = moment - this.#originMs;
    while (this.#near < this.#slices.length - 1 && atMs >= this.#slices[this.#near].toMs) this.#near++;
    while (this.#near > 0 && atMs < this.#slices[this.#near].fromMs) this.#near--;
    return this.#near;
  }

  /** @param {number} slice */
  stageOf(slice) {
    return this.#slices[slice].stage;
  }

  /** @param {number} slice */
  #open(slice) {
    let own = this.#touched.get(slice);
    if (!own) {
      const counts = { expected: 0, delivered: 0, unattended: 0, joins: 0, errors: 0, erred: 0 };
      this.#touched.set(slice, (own = { counts, timers: new Map() }));
    }
    return own;
  }

  /**
   * @param {Count} name
   * @param {number} [amount]
   * @param {number} [slice]
   */
  count(name, amount = 1, slice = this.at(performance.now())) {
    if (slice < this.#slices.length) this.#open(slice).counts[name] += amount;
  }

  /**
   * @param {string} name
   * @param {number} ms of something that ends now
   */
  time(name, ms) {
    const { timers } = this.#open(this.at(performance.now() - ms));
    if (!timers.has(name)) timers.set(name, new Timer());
    timers.get(name)?.record(ms);
  }

  /** @returns {StoredSlice[]} what has been added since the last tick */
  tick() {
    const all = [...this.#touched].map(([slice, { counts, timers }]) => ({
      ...this.#slices[slice],
      ...counts,
      timers: Object.fromEntries([...timers].map(([name, timer]) => [name, timer.toJSON()])),
    }));
    this.#touched.clear();
    return all;
  }
}
