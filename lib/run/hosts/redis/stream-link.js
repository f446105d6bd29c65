/** One end of a shard's messages, carried on two Redis Streams. It lasts as long as the streams do. */
import { withDeadline } from '../../../base/errors.js';
import { COMMAND_MS, redisLost } from './redis.js';

const BLOCK_MS = 1000;
const GONE = "the trial's keys are gone";

export class StreamLink {
  /** @type {object[]} */
  #outbox = [];
  #isClosed = false;
  #ends;

  /**
   * @param {object} ends
   * @param {import('./redis.js').Connection} ends.writer
   * @param {import('./redis.js').Connection} ends.reader a connection of its own, since reading blocks it; closed with the link
   * @param {string} ends.from
   * @param {string} ends.to
   * @param {(message: any) => void} ends.onMessage
   * @param {(failure: import('../../../base/errors.js').Failure) => void} ends.onLost
   */
  constructor(ends) {
    this.#ends = ends;
    this.#read().catch((error) => this.#lose(error));
  }

  /** @param {object} message */
  send(message) {
    if (this.#outbox.push(message) === 1) setImmediate(() => this.flush());
  }

  /** Writes what is waiting as one entry. */
  async flush() {
    const { writer, to } = this.#ends;
    if (this.#isClosed || this.#outbox.length === 0) return;
    try {
      // Only the coordinator makes streams, so a late word cannot bring a deleted one back.
      const id = await writer.xadd(to, 'NOMKSTREAM', '*', 'messages', JSON.stringify(this.#outbox.splice(0)));
      if (!id) this.#lose(GONE);
    } catch (error) {
      this.#lose(error);
    }
  }

  async #read() {
    const { reader, from, onMessage } = this.#ends;
    for (let last = '0'; !this.#isClosed;) {
      const reading = Promise.all([
        reader.xread('BLOCK', BLOCK_MS, 'STREAMS', from, last),
        reader.exists(from),
      ]);
      const [streams, exists] = await withDeadline(reading, 2 * COMMAND_MS, 'generator');
      if (this.#isClosed) return;
      const entries = streams?.[0][1] ?? [];
      for (const message of entries.flatMap(([, [, json]]) => JSON.parse(json))) onMessage(message);
      if (!exists) return this.#lose(GONE);
      if (entries.length === 0) continue;
      last = entries[entries.length - 1][0];
      // What has been read goes at once: it may hold credentials.
      reader.xdel(from, ...entries.map(([id]) => id)).catch((error) => this.#lose(error));
    }
  }

  /** @param {unknown} cause */
  #lose(cause) {
    if (this.#isClosed) return;
    this.close();
    this.#ends.onLost(redisLost(cause));
  }

  close() {
    this.#isClosed = true;
    this.#ends.reader.disconnect();
  }
}
