/**
 * A WebSocket transport for socket.io-client that counts and acknowledges EasyRTC's pushes straight from the
 * read buffer. Every other packet goes up to socket.io-client as usual, and the server sees the same frames.
 * It rests on private fields of socket.io-client and engine.io-client, so package.json pins their versions.
 */
import { writeSync } from 'node:fs';
import { NodeWebSocket } from 'socket.io-client';
import { Failure } from '../../base/errors.js';
import {
  FrameReader,
  MAX_HEADER_BYTES,
  OPCODE,
  encodeFrame,
  maskPayload,
  writeHeader,
} from '../../net/frames.js';
import { notePushRead } from '../../net/flood.js';
import { cutRoster } from './token.js';
import { beginUpgrade } from '../../net/upgrade.js';

const ROOM_UPDATE = Buffer.from('["easyrtcCmd",{"msgData":{"roomData":');
const MESSAGE = Buffer.from('["easyrtcMsg",{');
const EVENT_NAME_BYTES = '["easyrtcMsg",'.length;
const ACK_BODY = Buffer.from('[{"msgType":"ack"}]');
const MAX_ACK_ID_END = 1024;
const LONG_TOKEN_BYTES = 2048;
const [DIGIT_0, DIGIT_2, DIGIT_3, DIGIT_4, DIGIT_9] = Buffer.from('02349');
const NORMAL_CLOSURE = Buffer.from([0x03, 0xe8]);
const MAIN_NAMESPACE = Buffer.alloc(0);
const CLOSE_WAIT_MS = 5000;

// Each read is handled to its end before the next, so all sockets can share these.
const readBuffer = Buffer.allocUnsafe(256 * 1024);
const ackBuffer = Buffer.allocUnsafe(64 * 1024);
let ackBytes = 0;
/** @type {FastTransport | null} A listener may write on another client's socket while acks are queued. */
let acksOwner = null;

/**
 * @param {Buffer} buffer
 * @param {number} at
 * @param {number} end
 * @param {Buffer} prefix
 */
function startsWith(buffer, at, end, prefix) {
  if (end - at < prefix.length) return false;
  for (let index = 0; index < prefix.length; index++) if (buffer[at + index] !== prefix[index]) return false;
  return true;
}

/** @param {string} namespace */
const prefixOf = (namespace) => (namespace === '/' ? MAIN_NAMESPACE : Buffer.from(`${namespace},`));

export class FastTransport extends NodeWebSocket {
  /** @type {import('./client.js').EasyrtcClient} */
  #client = /** @type {any} */ (this.opts).client;
  #namespacePrefix = prefixOf(this.#client.config.dialect.namespace);
  #frames = new FrameReader(this);
  /** @type {ReturnType<typeof beginUpgrade> | null} */
  #upgrade = null;
  /** @type {import('node:net').Socket & { encrypted?: boolean, _handle?: { fd: number } }} */
  #connection = /** @type {any} */ (null);
  #hasPassedUp = false;
  /** Set while a direct write is known to be in order. Asking the socket for each ack is slow. */
  #descriptor = -1;

  doOpen() {
    const { wire } = this.#client;
    const { host, pathname, search } = new URL(/** @type {any} */ (this).uri());
    const headers = /** @type {Record<string, string>} */ (this.opts.extraHeaders);
    this.#upgrade = beginUpgrade(pathname + search, {
      host,
      ...headers,
      cookie: wire.cookieHeader(headers.cookie),
    });
    this.#connection = wire.dial({ buffer: readBuffer, callback: (length) => this.#read(length) });
    this.#connection.on('close', () => this.readyState !== 'closed' && this.onClose());
    this.#connection.write(this.#upgrade.request, 'latin1');
    // Its own copy of the options has served, and is a tenth of a client's memory.
    this.opts = /** @type {any} */ (this.socket).opts;
    return this;
  }

  /**
   * @param {unknown} _packet
   * @param {string | ArrayBuffer | ArrayBufferView} data
   */
  doWrite(_packet, data) {
    this.#flushAcks();
    const frame =
      typeof data === 'string'
        ? encodeFrame(OPCODE.text, data)
        : encodeFrame(
            OPCODE.binary,
            ArrayBuffer.isView(data)
              ? Buffer.from(data.buffer, data.byteOffset, data.byteLength)
              : Buffer.from(data),
          );
    this.#write(frame, frame.length);
  }

  /** The transport emits `pong` at the answer. */
  ping() {
    const frame = encodeFrame(OPCODE.ping, '');
    this.#write(frame, frame.length);
  }

  doClose() {
    const connection = this.#connection;
    this.#descriptor = -1;
    if (this.#upgrade || !connection.writable) return void connection.destroy();
    connection.end(encodeFrame(OPCODE.close, NORMAL_CLOSURE));
    const timer = setTimeout(() => connection.destroy(), CLOSE_WAIT_MS).unref();
    connection.once('close', () => clearTimeout(timer));
  }

  /** @param {number} length */
  #read(length) {
    if (this.readyState === 'closed') return true;
    this.#hasPassedUp = false;
    try {
      if (this.#upgrade) {
        const rest = this.#upgrade.read(readBuffer, length);
        if (!rest) return true;
        this.#upgrade = null;
        this.onOpen();
        this.#frames.read(rest, rest.length);
      } else {
        this.#frames.read(readBuffer, length);
        this.#client.wire.heardAt = performance.now();
        if (!this.#hasPassedUp) notePushRead();
      }
    } catch (error) {
      const malformed = new Failure(
        'connect',
        'MALFORMED',
        'the server sent a packet that is not valid Socket.IO',
      );
      this.#fail(error instanceof Failure ? error : malformed);
    }
    this.#flushAcks(true);
    return true;
  }

  /**
   * @param {number} opcode
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  onMessage(opcode, buffer, start, end) {
    if (opcode === OPCODE.text) {
      if (!this.#client.isSocketShared && this.#takePush(buffer, start, end)) return;
      this.#hasPassedUp = true;
      this.onData(this.#textOf(buffer.subarray(start, end)));
    } else if (opcode === OPCODE.binary) {
      this.#hasPassedUp = true;
      this.onData(Buffer.from(buffer.subarray(start, end)));
    } else if (opcode === OPCODE.ping) {
      const pong = encodeFrame(OPCODE.pong, buffer.subarray(start, end));
      this.#write(pong, pong.length);
    } else if (opcode === OPCODE.pong) {
      /** @type {any} */ (this).emit('pong');
    } else if (opcode === OPCODE.close) {
      // socket.io-client hands packets on a tick later, and must get to those before it hears of the end.
      process.nextTick(() => this.close());
    }
  }

  /** @param {Buffer} packet */
  #textOf(packet) {
    const client = this.#client;
    const token =
      !client.isSocketShared && !client.readsUpdates && packet.length > LONG_TOKEN_BYTES && cutRoster(packet);
    if (!token) return packet.toString();
    client.occupantsUnread = token.occupants;
    client.config.traffic.bytesRead += packet.length - Buffer.byteLength(token.text);
    return token.text;
  }

  /**
   * Handles `42<namespace,><ack id>["easyrtcCmd"…]` when it is a room update, and any `easyrtcMsg`.
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} end
   */
  #takePush(buffer, start, end) {
    const client = this.#client;
    if (buffer[start] !== DIGIT_4 || buffer[start + 1] !== DIGIT_2) return false;
    if (!startsWith(buffer, start + 2, end, this.#namespacePrefix)) return false;
    const idStart = start + 2 + this.#namespacePrefix.length;
    let idEnd = idStart;
    while (idEnd < end && buffer[idEnd] >= DIGIT_0 && buffer[idEnd] <= DIGIT_9) idEnd++;
    const isUpdate = startsWith(buffer, idEnd, end, ROOM_UPDATE);
    if ((!isUpdate && !startsWith(buffer, idEnd, end, MESSAGE)) || idEnd - start > MAX_ACK_ID_END)
      return false;

    const { traffic, acknowledges } = client.config;
    traffic.pushes++;
    traffic.bytesRead += end - start;
    if (isUpdate) {
      traffic.updates++;
      traffic.updateBytes += end - start;
    }
    if (idEnd > idStart && acknowledges) this.#queueAck(buffer, start, idEnd);
    if (isUpdate ? client.readsUpdates : client.readsMessages) {
      const [message] = JSON.parse(`[${buffer.toString('utf8', idEnd + EVENT_NAME_BYTES, end)}`);
      if (this.#hasPassedUp) process.nextTick(() => client.deliver(message));
      else client.deliver(message);
    }
    return true;
  }

  /**
   * An ack repeats its push up to the end of the id, with the packet type 3 for 2.
   * @param {Buffer} buffer
   * @param {number} start
   * @param {number} idEnd
   */
  #queueAck(buffer, start, idEnd) {
    const payloadBytes = idEnd - start + ACK_BODY.length;
    if (ackBytes + MAX_HEADER_BYTES + payloadBytes > ackBuffer.length) this.#flushAcks();
    const payloadStart = writeHeader(ackBuffer, ackBytes, OPCODE.text, payloadBytes);
    let at = payloadStart;
    for (let from = start; from < idEnd; from++) ackBuffer[at++] = buffer[from];
    ackBuffer[payloadStart + 1] = DIGIT_3;
    for (let from = 0; from < ACK_BODY.length; from++) ackBuffer[at++] = ACK_BODY[from];
    maskPayload(ackBuffer, payloadStart, at);
    ackBytes = at;
    acksOwner = this;
    this.#client.config.traffic.bytesWritten += payloadBytes;
  }

  /** @param {boolean} [isReading] the socket is certainly still open then, unless we have closed it ourselves */
  #flushAcks(isReading = false) {
    if (ackBytes === 0 || acksOwner !== this) return;
    const length = ackBytes;
    ackBytes = 0;
    this.#write(ackBuffer, length, isReading);
  }

  /**
   * @param {Buffer} buffer is free again once this returns
   * @param {number} length
   * @param {boolean} [trustsDescriptor]
   */
  #write(buffer, length, trustsDescriptor = false) {
    const connection = this.#connection;
    if (!trustsDescriptor || this.#descriptor < 0) {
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

  /** @param {Failure} failure */
  #fail(failure) {
    this.#client.wire.note(failure);
    this.#descriptor = -1;
    this.#connection.destroy();
  }
}
