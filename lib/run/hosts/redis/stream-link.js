/** One end of a shard's link, carried on two Redis Streams, with a heartbeat each way. */
import { Failure, withDeadline } from '../../../base/errors.js';
import { redisLost } from './redis.js';

const BEAT_MS = 1000;
const SILENCE_MS = 12_000;

export class StreamLink {
  /** @type {object[]} */
  #outbox = [];
  #isClosed = false;
  #beat = setInterval(() => this.flush(), BEAT_MS);
  /** @type {NodeJS.Timeout | undefined} runs from the first word of the other end */
  #silence;
  #ends;

  /**
   * @param {object} ends
   * @param {import('ioredis').Redis} ends.writer
   * @param {import('ioredis').Redis} ends.reader a connection of its own, since reading blocks it; closed with the link
   * @param {string} ends.from
   * @param {string} ends.to
   * @param {(message: any) => void} ends.onMessage
   * @param {(failure: Failure) => void} ends.onLost
   */
  constructor(ends) {
    this.#ends = ends;
    this.#read().catch((error) => this.#lose(redisLost('Redis was lost', error)));
  }

  /** @param {object} message */
  send(message) {
    if (this.#outbox.push(message) === 1) setImmediate(() => this.flush());
  }

  /** Writes what is waiting as one entry. An empty one is the heartbeat. */
  async flush() {
    const { writer, to } = this.#ends;
    if (this.#isClosed) return;
    try {
      // Only the coordinator makes streams, so a late word cannot bring a deleted one back.
      const id = await writer.xadd(to, 'NOMKSTREAM', '*', 'messages', JSON.stringify(this.#outbox.splice(0)));
      if (!id) this.#lose(redisLost('Redis was lost', "the trial's keys are gone"));
    } catch (error) {
      this.#lose(redisLost('Redis was lost', error));
    }
  }

  /** Starts the count of silence, for an end that knows the other to be there. */
  expectBeats() {
    this.#silence ??= setTimeout(() => {
      const silent = new Failure(
        'generator',
        'WORKER_LOST',
        `A worker was silent for ${SILENCE_MS / 1000} s.`,
      );
      withDeadline(this.#ends.writer.ping(), 2 * BEAT_MS, 'generator').then(
        () => this.#lose(silent),
        (error) => this.#lose(redisLost('Redis was lost', error)),
      );
    }, SILENCE_MS);
    this.#silence.refresh();
  }

  async #read() {
    const { reader, from, onMessage } = this.#ends;
    for (let last = '0'; !this.#isClosed;) {
      const entries = (await reader.xread('BLOCK', BEAT_MS, 'STREAMS', from, last))?.[0][1] ?? [];
      if (entries.length === 0 || this.#isClosed) continue;
      last = entries[entries.length - 1][0];
      // What has been read goes at once: it may hold credentials.
      reader.xdel(from, ...entries.map(([id]) => id)).catch(() => {});
      for (const message of entries.flatMap(([, [, json]]) => JSON.parse(json))) onMessage(message);
      if (!this.#isClosed && entries.some(([, [field]]) => field === 'messages')) this.expectBeats();
    }
  }

  /** @param {Failure} failure */
  #lose(failure) {
    if (this.#isClosed) return;
    this.close();
    this.#ends.onLost(failure);
  }

  close() {
    this.#isClosed = true;
    clearInterval(this.#beat);
    clearTimeout(this.#silence);
    this.#ends.reader.disconnect();
  }
}
