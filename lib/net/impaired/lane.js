/** One direction of one connection on an impaired link: when each piece arrives, and its delivery in order. */

/** @typedef {{ latencyMs: number, jitterMs: number, loss: number, bandwidthBytesPerSecond: number }} Impairment */

export class Lane {
  /** @type {{ arrivesAt: number, bytes: number, deliver: () => void }[]} */
  #queue = [];
  #next = 0;
  #freeAt = 0;
  queuedBytes = 0;

  /**
   * @param {Impairment} impairment
   * @param {() => number} random
   */
  constructor(impairment, random) {
    this.impairment = impairment;
    this.random = random;
  }

  /** How long a piece sent now would wait for its turn under the bandwidth cap. */
  get backlogMs() {
    return Math.max(0, this.#freeAt - performance.now());
  }

  /** @param {number} packets */
  losesAnyOf(packets) {
    return this.random() >= (1 - this.impairment.loss) ** packets;
  }

  /**
   * @param {number} bytes
   * @param {number} extraMs a further delay, which also holds up whatever follows
   * @param {() => void} deliver
   */
  send(bytes, extraMs, deliver) {
    const { latencyMs, jitterMs, bandwidthBytesPerSecond } = this.impairment;
    this.#freeAt = Math.max(performance.now(), this.#freeAt) + (1000 * bytes) / bandwidthBytesPerSecond;
    const delayMs = Math.max(0, latencyMs + jitterMs * (2 * this.random() - 1));
    this.queuedBytes += bytes;
    if (this.#queue.push({ arrivesAt: this.#freeAt + delayMs + extraMs, bytes, deliver }) === 1) this.#pump();
  }

  #pump() {
    for (let piece; (piece = this.#queue[this.#next]);) {
      const waitMs = piece.arrivesAt - performance.now();
      // Timers count whole milliseconds, so rounding to the nearest keeps the mean delay true.
      if (waitMs > 0.5) {
        if (this.#next * 2 > this.#queue.length) this.#forgetDelivered();
        return void setTimeout(() => this.#pump(), waitMs);
      }
      this.#next++;
      this.queuedBytes -= piece.bytes;
      piece.deliver();
    }
    this.#forgetDelivered();
  }

  #forgetDelivered() {
    this.#queue.splice(0, this.#next);
    this.#next = 0;
  }
}
