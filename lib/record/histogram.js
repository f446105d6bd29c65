/** Latencies as mergeable HDR histograms: microseconds to three digits, beside the exact extremes and sum. */
import hdr from 'hdr-histogram-js';

/** @typedef {{ histogram: string, minMs: number, maxMs: number, sumMs: number }} StoredTimer */

const LONGEST_MS = 48 * 36e5;

export class Timer {
  #histogram = hdr.build({ bitBucketSize: 64, numberOfSignificantValueDigits: 3 });
  minMs = Infinity;
  maxMs = 0;
  sumMs = 0;

  get count() {
    return this.#histogram.totalCount;
  }

  /** @param {number} ms */
  record(ms) {
    ms = Math.min(Math.max(ms, 0), LONGEST_MS);
    this.#histogram.recordValue(Math.round(ms * 1000));
    this.#include(ms, ms, ms);
  }

  /** @param {number} ms a reading that is not recorded was at least this */
  raiseMax(ms) {
    this.#include(Infinity, ms, 0);
  }

  /** @param {Timer} other */
  merge(other) {
    this.#histogram.add(other.#histogram);
    this.#include(other.minMs, other.maxMs, other.sumMs);
  }

  /**
   * @param {number} minMs
   * @param {number} maxMs
   * @param {number} sumMs
   */
  #include(minMs, maxMs, sumMs) {
    if (minMs < this.minMs) this.minMs = minMs;
    if (maxMs > this.maxMs) this.maxMs = maxMs;
    this.sumMs += sumMs;
  }

  /** @param {number} percent */
  percentile(percent) {
    if (percent <= 0) return this.minMs;
    return Math.min(Math.max(this.#histogram.getValueAtPercentile(percent) / 1000, this.minMs), this.maxMs);
  }

  /** @param {number} limitMs */
  countAbove(limitMs) {
    if (this.maxMs <= limitMs) return 0;
    let above = 0;
    for (const [ms, count] of this.values()) if (ms > limitMs) above += count;
    return above;
  }

  /** @param {Timer[]} timers */
  static merged(timers) {
    const all = new Timer();
    for (const timer of timers) all.merge(timer);
    return all;
  }

  /** @returns {Generator<[number, number]>} each recorded value in milliseconds, with its count */
  *values() {
    const histogram = /** @type {any} */ (this.#histogram);
    for (let index = 0; index < histogram.countsArrayLength; index++) {
      const count = histogram.getCountAtIndex(index);
      const ms = count > 0 ? histogram.highestEquivalentValue(histogram.valueFromIndex(index)) / 1000 : 0;
      if (count > 0) yield [Math.min(Math.max(ms, this.minMs), this.maxMs), count];
    }
  }

  /** @returns {StoredTimer} */
  toJSON() {
    const { minMs, maxMs, sumMs } = this;
    return { histogram: hdr.encodeIntoCompressedBase64(this.#histogram), minMs, maxMs, sumMs };
  }

  /**
   * @param {StoredTimer} stored
   * @throws when the histogram is damaged
   */
  static from({ histogram, minMs, maxMs, sumMs }) {
    const timer = new Timer();
    timer.#histogram = hdr.decodeFromCompressedBase64(histogram, 64);
    timer.#include(minMs, maxMs, sumMs);
    return timer;
  }
}
