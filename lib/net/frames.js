/** WebSocket framing (RFC 6455) for a client, on plain buffers. */
import { randomFillSync } from 'node:crypto';
import { Failure } from '../base/errors.js';

export const OPCODE = { continuation: 0, text: 1, binary: 2, close: 8, ping: 9, pong: 10 };
/** A roster of 100,000 clients takes 12 MB. */
export const MAX_MESSAGE_BYTES = 16 * 2 ** 20;
export const MAX_HEADER_BYTES = 14;
const MAX_FRAGMENTS = 2 ** 16;
/** The bit of a message's first byte that says that it is compressed. */
const COMPRESSED = 0x40;

/** @param {string} fault */
const malformed = (fault) => new Failure('connect', 'MALFORMED', `the server sent ${fault}`);
export const oversized = () =>
  new Failure('connect', 'OVERSIZED', 'the server sent a message of over 16 MiB');
/** @param {any} error zlib's */
export const unpackingFailure = (error) =>
  error.code === 'ERR_BUFFER_TOO_LARGE' ? oversized() : malformed('compressed data that cannot be read');

/** Finds whole messages in a stream of bytes. A frame that lies within one read is not copied. */
export class FrameReader {
  /** @type {import('./deflate.js').Deflate | null} set once it is agreed */
  deflate = null;
  /** @type {Buffer | null} the start of a frame, with room for its rest (or for the rest of its header) */
  #partial = null;
  #filled = 0;
  /** @type {{ opcode: number, isCompressed: boolean, parts: Buffer[], bytes: number } | null} */
  #fragmented = null;
  #receiver;

  /** @param {{ onMessage(opcode: number, buffer: Buffer, start: number, end: number): void }} receiver must not keep the buffer */
  constructor(receiver) {
    this.#receiver = receiver;
  }

  /**
   * @param {Buffer} buffer may be reused once this returns
   * @param {number} length
   * @throws {Failure} when the bytes break the protocol
   */
  read(buffer, length) {
    let at = 0;
    while (this.#partial) {
      const partial = this.#partial;
      const copied = buffer.copy(partial, this.#filled, at, length);
      at += copied;
      this.#filled += copied;
      if (this.#filled < partial.length) return;
      this.#partial = null;
      this.#readFrames(partial, 0, partial.length);
    }
    this.#readFrames(buffer, at, length);
  }

  /**
   * @param {Buffer} buffer
   * @param {number} at
   * @param {number} end
   */
  #readFrames(buffer, at, end) {
    while (at < end) {
      const available = end - at;
      const short = available < 2 ? 0 : buffer[at + 1];
      if (short & 0x80) throw malformed('a masked WebSocket frame');
      const headerBytes = short < 126 ? 2 : short === 126 ? 4 : 10;
      let frameBytes = headerBytes;
      if (available >= headerBytes) {
        if (short < 126) frameBytes += short;
        else if (short === 126) frameBytes += (buffer[at + 2] << 8) | buffer[at + 3];
        else frameBytes += buffer.readUInt32BE(at + 2) * 2 ** 32 + buffer.readUInt32BE(at + 6);
        if (frameBytes - headerBytes > MAX_MESSAGE_BYTES) throw oversized();
      }
      if (available < frameBytes) {
        this.#partial = Buffer.allocUnsafe(frameBytes);
        this.#filled = buffer.copy(this.#partial, 0, at, end);
        return;
      }
      const first = buffer[at];
      if ((first === 0x81 || first === 0x82) && !this.#fragmented) {
        this.#receiver.onMessage(first & 0x0f, buffer, at + headerBytes, at + frameBytes);
      } else {
        this.#readRareFrame(first, buffer.subarray(at + headerBytes, at + frameBytes));
      }
      at += frameBytes;
    }
  }

  /**
   * @param {number} first the frame's first byte
   * @param {Buffer} payload
   */
  #readRareFrame(first, payload) {
    const startsMessage = (first & 0x0f) === OPCODE.text || (first & 0x0f) === OPCODE.binary;
    const isCompressed = Boolean(this.deflate && startsMessage && first & COMPRESSED);
    const opcode = first & (isCompressed ? 0x3f : 0x7f);
    const isFinal = first >= 0x80;
    if (!Object.values(OPCODE).includes(opcode)) throw malformed('bytes that are not a WebSocket frame');
    if (opcode >= OPCODE.close) {
      if (!isFinal || payload.length > 125) throw malformed('a broken WebSocket control frame');
      return this.#receiver.onMessage(opcode, payload, 0, payload.length);
    }
    if ((opcode === OPCODE.continuation) !== Boolean(this.#fragmented))
      throw malformed('fragments out of order');
    const message = (this.#fragmented ??= { opcode, isCompressed, parts: [], bytes: 0 });
    message.bytes += payload.length;
    if (message.bytes > MAX_MESSAGE_BYTES || message.parts.push(Buffer.from(payload)) > MAX_FRAGMENTS)
      throw oversized();
    if (!isFinal) return;
    this.#fragmented = null;
    const whole = Buffer.concat(message.parts);
    const data = this.deflate && message.isCompressed ? this.deflate.unpack(whole) : whole;
    this.#receiver.onMessage(message.opcode, data, 0, data.length);
  }
}

const masks = Buffer.alloc(16384);
let nextMask = masks.length;

/**
 * Writes a frame's header with a fresh random mask.
 * @param {Buffer} target
 * @param {number} at
 * @param {number} opcode
 * @param {number} payloadBytes
 * @returns {number} where the payload goes, to be passed to `maskPayload` once it is there
 */
export function writeHeader(target, at, opcode, payloadBytes) {
  target[at++] = 0x80 | opcode;
  if (payloadBytes < 126) {
    target[at++] = 0x80 | payloadBytes;
  } else if (payloadBytes < 2 ** 16) {
    target[at++] = 0x80 | 126;
    at = target.writeUInt16BE(payloadBytes, at);
  } else {
    target[at++] = 0x80 | 127;
    at = target.writeBigUInt64BE(BigInt(payloadBytes), at);
  }
  if (nextMask === masks.length) {
    randomFillSync(masks);
    nextMask = 0;
  }
  for (let byte = 0; byte < 4; byte++) target[at++] = masks[nextMask++];
  return at;
}

/**
 * @param {Buffer} target
 * @param {number} start
 * @param {number} end
 */
export function maskPayload(target, start, end) {
  for (let at = start; at < end; at++) target[at] ^= target[start - 4 + ((at - start) & 3)];
}

/**
 * @param {number} opcode
 * @param {string | Buffer} payload
 * @param {import('./deflate.js').Deflate | null} [deflate] control frames are never compressed
 * @returns {Buffer}
 */
export function encodeFrame(opcode, payload, deflate) {
  if (deflate && opcode < OPCODE.close)
    return encodeFrame(opcode | COMPRESSED, deflate.pack(Buffer.from(payload)));
  const payloadBytes = Buffer.byteLength(payload);
  const frame = Buffer.allocUnsafe(MAX_HEADER_BYTES + payloadBytes);
  const start = writeHeader(frame, 0, opcode, payloadBytes);
  if (typeof payload === 'string') frame.write(payload, start);
  else payload.copy(frame, start);
  maskPayload(frame, start, start + payloadBytes);
  return frame.subarray(0, start + payloadBytes);
}
