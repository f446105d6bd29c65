/** A WebSocket client that reads into one buffer for all sockets, and hands over text without decoding it. */
import { writeSync } from 'node:fs';
import { Failure } from '../base/errors.js';
import { bufferOf } from './bytes.js';
import { Deflate } from './deflate.js';
import { REFUSAL_BODY_MS } from './excerpt.js';
import { notePushRead } from './flood.js';
import { FrameReader, MAX_HEADER_BYTES, OPCODE, encodeFrame, maskPayload, writeHeader } from './frames.js';
import { beginUpgrade } from './upgrade.js';
import { READ_BUFFER } from './wire.js';

/**
 * @typedef {object} Receiver what it throws ends the connection, as bad data from the server
 * @property {() => void} onOpen
 * @property {(buffer: Buffer, start: number, end: number) => boolean | void} onText must not keep the buffer.
 *   It returns true for a push that nothing waits for, which lets the event loop rest in a flood of them
 * @property {(data: Buffer) => boolean | void} onBinary likewise
 * @property {(code: number | null, reason: string) => void} onClose comes once; the wire's `problem` has any cause
 */

const NORMAL_CLOSURE = Buffer.from([0x03, 0xe8]);
/** What the standard reports for a close frame with no code in it. */
const NO_CODE = 1005;
const CLOSE_WAIT_MS = 5000;

// Each read is handled to its end before the next, so all sockets can share one buffer for their replies.
const replies = Buffer.allocUnsafe(64 * 1024);
let replyBytes = 0;
/** @type {FastWebSocket | null} A listener may write on another client's socket while replies are queued. */
let repliesOwner = null;

export class FastWebSocket {
  /** @type {((payload: string) => void) | null} */
  onPong = null;
  /** Every message so far in the read under way was a push that nothing waits for. */
  isAllPushes = true;
  #frames = new FrameReader(this);
  /** @type {ReturnType<typeof beginUpgrade> | null} */
  #upgrade;
  /** @type {import('node:net').Socket & { encrypted?: boolean, _handle?: { fd: number } }} */
  #connection;
  /** Set while a direct write is known to be in order. Asking the socket for each reply is slow. */
  #descriptor = -1;
  #isOver = false;
  #wire;
  #receiver;

  /**
   * @param {import('./wire.js').Wire} wire
   * @param {string} target the path and query
   * @param {Record<string, string>} headers
   * @param {Receiver} receiver
   */
  constructor(wire, target, headers, receiver) {
    this.#wire = wire;
    this.#receiver = receiver;
    this.#upgrade = beginUpgrade(
      target,
      {
        host: wire.route.url.host,
        ...headers,
        cookie: wire.cookieHeader(headers.cookie, target),
      },
      wire,
    );
    this.#connection = wire.dial({ buffer: READ_BUFFER, callback: (length) => this.#read(length) });
    this.#connection.on('close', () => this.#end(null, ''));
    this.#connection.write(this.#upgrade.request, 'latin1');
  }

  /** @param {string | ArrayBuffer | ArrayBufferView} data */
  send(data) {
    if (typeof data === 'string') return this.#sendFrame(OPCODE.text, data);
    this.#sendFrame(OPCODE.binary, bufferOf(data));
  }

  /** @param {string} payload */
  ping(payload) {
    this.#sendFrame(OPCODE.ping, payload);
  }

  /**
   * Answers the message being read with a text made of three parts. All the replies to one read go in one write.
   * @param {Buffer} head
   * @param {Buffer} buffer holds the middle part
   * @param {number} start
   * @param {number} end
   * @param {Buffer} tail
   */
  reply(head, buffer, start, end, tail) {
    if (this.#frames.deflate)
      return this.#sendFrame(OPCODE.text, Buffer.concat([head, buffer.subarray(start, end), tail]));
    const payloadBytes = head.length + end - start + tail.length;
    if (replyBytes + MAX_HEADER_BYTES + payloadBytes > replies.length) this.#flushReplies();
    const payloadStart = writeHeader(replies, replyBytes, OPCODE.text, payloadBytes);
    let at = payloadStart;
    for (let from = 0; from < head.length; from++) replies[at++] = head[from];
    for (let from = start; from < end; from++) replies[at++] = buffer[from];
    for (let from = 0; from < tail.length; from++) replies[at++] = tail[from];
    maskPayload(replies, payloadStart, at);
    replyBytes = at;
    repliesOwner = this;
  }

  close() {
    const connection = this.#connection;
    this.#flushReplies();
    this.#isOver = true;
    this.#descriptor = -1;
    if (this.#upgrade || !connection.writable) return void connection.destroy();
    connection.end(encodeFrame(OPCODE.close, NORMAL_CLOSURE));
    const timer = setTimeout(() => connection.destroy(), CLOSE_WAIT_MS).unref();
    connection.once('close', () => clearTimeout(timer));
  }

  /** Drops the connection with no goodbye, as a fault in the network does. */
  terminate() {
    this.#descriptor = -1;
    this.#connection.destroy();
  }

  /**
   * @param {number | null} code
   * @param {string} reason
   */
  #end(code, reason) {
    if (this.#isOver) return;
    this.close();
    this.#receiver.onClose(code, reason);
  }

  /**
   * @param {number} length
   * @returns {boolean} false leaves the socket unread until it is resumed
   */
  #read(length) {
    if (this.#isOver) return true;
    this.isAllPushes = true;
    const { batch } = this.#wire;
    this.#wire.heardAt = performance.now();
    batch?.beginRead(this.#wire.heardAt, length);
    try {
      if (this.#upgrade) {
        const rest = this.#upgrade.read(READ_BUFFER, length);
        if (!rest && this.#wire.problem) setTimeout(() => this.terminate(), REFUSAL_BODY_MS).unref();
        if (!rest) return true;
        if (this.#wire.compression) this.#frames.deflate = new Deflate(this.#wire.compression);
        this.#upgrade = null;
        this.#receiver.onOpen();
        this.#frames.read(rest, rest.length);
      } else {
        this.#frames.read(READ_BUFFER, length);
        if (this.isAllPushes) notePushRead();
      }
    } catch (error) {
      this.#wire.note(
        error instanceof Failure
          ? error
          : new Failure('connect', 'MALFORMED', 'the server sent a message that is not valid'),
      );
      this.terminate();
    }
    this.#flushReplies(true);
    return batch?.endRead(this.#connection) ?? true;
  }

  /**
   * For the frame reader.
   * @param {number} opcode
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  onMessage(opcode, buffer, start, end) {
    if (this.#isOver) return;
    if (opcode === OPCODE.text && this.#receiver.onText(buffer, start, end)) return;
    if (opcode === OPCODE.binary && this.#receiver.onBinary(Buffer.from(buffer.subarray(start, end)))) return;
    this.isAllPushes = false;
    if (opcode === OPCODE.ping) this.#sendFrame(OPCODE.pong, buffer.subarray(start, end));
    else if (opcode === OPCODE.pong) this.onPong?.(buffer.toString('latin1', start, end));
    else if (opcode === OPCODE.close) {
      const [code, reason] = [
        end - start < 2 ? NO_CODE : buffer.readUInt16BE(start),
        buffer.toString('utf8', start + 2, end),
      ];
      // A receiver may hand messages on a tick later, and must get to those before it hears of the end.
      process.nextTick(() => this.#end(code, reason));
    }
  }

  /**
   * @param {number} opcode
   * @param {string | Buffer} payload
   */
  #sendFrame(opcode, payload) {
    this.#flushReplies();
    const frame = encodeFrame(opcode, payload, this.#frames.deflate);
    this.#write(frame, frame.length);
  }

  /** @param {boolean} [isReading] the socket is certainly still open then, unless we have closed it ourselves */
  #flushReplies(isReading = false) {
    if (replyBytes === 0 || repliesOwner !== this) return;
    const length = replyBytes;
    replyBytes = 0;
    this.#write(replies, length, isReading);
  }

  /**
   * @param {Buffer} buffer is free again once this returns
   * @param {number} length
   * @param {boolean} [trustsDescriptor]
   */
  #write(buffer, length, trustsDescriptor = false) {
    const connection = this.#connection;
    this.#wire.batch?.noteWrite();
    if (!trustsDescriptor || this.#descriptor < 0 || this.#wire.isCut) {
      if (!connection.writable) return;
      this.#descriptor =
        connection.encrypted || connection.writableLength > 0 ? -1 : (connection._handle?.fd ?? -1);
    }
    let written = 0;
    try {
      // Going straight to the descriptor skips the stream's bookkeeping, which costs more than all the parsing.
      if (this.#descriptor >= 0) written = writeSync(this.#descriptor, buffer, 0, length);
    } catch {
      // The stream's own write waits out a full buffer, and reports any other error.
    }
    if (written === length) return;
    this.#descriptor = -1;
    connection.write(Buffer.from(buffer.subarray(written, length)));
  }
}
