/** permessage-deflate (RFC 7692) as Chrome does it: always offered and, once agreed, used on every message. */
import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import { Failure } from '../base/errors.js';
import { MAX_MESSAGE_BYTES, unpackingFailure } from './frames.js';

export const OFFER = 'permessage-deflate; client_max_window_bits';
/** Makes the `ws` package do the same. */
export const AS_CHROME = { threshold: 0 };

const ANSWER =
  /^permessage-deflate(\s*;\s*(client|server)_(no_context_takeover|max_window_bits\s*=\s*"?([89]|1[0-5])"?))*$/;
/** A flush ends with these bytes, and a message leaves them out. */
const TAIL = Buffer.from([0, 0, 0xff, 0xff]);
const NOTHING = Buffer.alloc(0);
const finishFlush = constants.Z_SYNC_FLUSH;
/** Indexing a whole window costs a short message three times the rest, so the look back follows its length. */
const LOOK_BACK = { leastBytes: 4096, lengths: 8 };

/** The end of what has gone one way, to which the next message may refer. */
class History {
  bytes = NOTHING;

  /**
   * @param {string} answer
   * @param {'client' | 'server'} sender
   */
  constructor(answer, sender) {
    this.bits = Number(new RegExp(`${sender}_max_window_bits\\D+(\\d+)`).exec(answer)?.[1] ?? 15);
    this.size = answer.includes(`${sender}_no_context_takeover`) ? 0 : 2 ** this.bits;
  }

  /** @param {Buffer} message */
  add(message) {
    if (this.size === 0) return;
    const all = Buffer.concat([this.bytes, message.subarray(-this.size)]);
    this.bytes = all.subarray(-this.size);
  }
}

/**
 * One connection's compression. Node's zlib keeps a context only in a stream, which works on other threads and holds
 * 300 kB. Giving each message its history as a dictionary has the same effect, within the read that brought it.
 */
export class Deflate {
  #sent;
  #received;

  /**
   * @param {string} answer the server's Sec-WebSocket-Extensions
   * @throws {Failure} where a browser would give up too
   */
  constructor(answer) {
    if (!ANSWER.test(answer))
      throw new Failure(
        'connect',
        'MALFORMED',
        'the server chose a WebSocket extension that was not offered',
      );
    this.#sent = new History(answer, 'client');
    this.#received = new History(answer, 'server');
  }

  /** @param {Buffer} message */
  pack(message) {
    const { bytes, bits } = this.#sent;
    const dictionary = bytes.subarray(-Math.max(LOOK_BACK.leastBytes, LOOK_BACK.lengths * message.length));
    const packed = deflateRawSync(message, { dictionary, windowBits: bits, finishFlush, chunkSize: 1024 });
    this.#sent.add(message);
    return packed.subarray(0, -TAIL.length);
  }

  /**
   * @param {Buffer} packed
   * @throws {Failure}
   */
  unpack(packed) {
    try {
      const message = inflateRawSync(Buffer.concat([packed, TAIL]), {
        dictionary: this.#received.bytes,
        maxOutputLength: MAX_MESSAGE_BYTES,
        finishFlush,
        chunkSize: 1024 + 4 * packed.length,
      });
      this.#received.add(message);
      return message;
    } catch (error) {
      throw unpackingFailure(error);
    }
  }
}
