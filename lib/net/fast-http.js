/** HTTP/1.1 requests one after another on one kept connection, at a fraction of the cost of Node's own client. */
import { Failure } from '../base/errors.js';
import { decodeBody } from './content-encoding.js';
import { cookiesIn } from './cookies.js';
import { MAX_MESSAGE_BYTES, oversized } from './frames.js';
import { READ_BUFFER, httpFailure } from './wire.js';

/** @typedef {(body: Buffer | null) => void} Answer null for a failure, whose cause the wire has; must not keep the buffer */

const MAX_HEAD_BYTES = 64 * 1024;
/** A connection is not used again this close to the time at which the server said that it would close it. */
const KEEP_ALIVE_MARGIN_MS = 1000;
/** Such as 103 Early Hints, which the real answer follows. */
const INTERIM = /^HTTP\/1\.\d 1\d\d/;
const BODILESS = /^HTTP\/1\.\d [23]04/;

/** @param {string} what */
const malformed = (what) => new Failure('connect', 'MALFORMED', `the server's HTTP answer ${what}`);

/** Finds one response in a stream of bytes. One that lies within a read is not copied. */
export class ResponseReader {
  /** @type {string | null} the status line and the headers */
  head = null;
  /** @type {Buffer | null} bytes that could not be used yet */
  #held = null;
  /** @type {Buffer[]} */
  #parts = [];
  #bodyBytes = 0;
  /** What is still to come of the body, or of the current chunk. */
  #left = 0;
  /** @type {'length' | 'chunks' | 'close'} */
  #endsBy = 'length';

  /** @param {string} name in lower case */
  header(name) {
    const at = this.#lowerHead.indexOf(`\r\n${name}:`);
    return at < 0
      ? undefined
      : this.head?.slice(at + name.length + 3, this.head.indexOf('\r\n', at + 2)).trim();
  }
  #lowerHead = '';

  /**
   * @param {Buffer} bytes may be reused once the result has been
   * @returns {Buffer | null} the body, once it is whole
   * @throws {Failure}
   */
  read(bytes) {
    let rest = this.#held ? Buffer.concat([this.#held, bytes]) : bytes;
    this.#held = null;
    while (this.head === null) {
      const end = rest.indexOf('\r\n\r\n');
      if (end < 0) return this.#hold(rest);
      const head = rest.toString('latin1', 0, end + 2);
      rest = rest.subarray(end + 4);
      if (INTERIM.test(head)) continue;
      this.#readHead(head);
      if (this.#endsBy === 'length' && rest.length >= this.#left) return rest.subarray(0, this.#left);
    }
    for (;;) {
      const part = rest.subarray(0, this.#left);
      rest = rest.subarray(part.length);
      this.#left -= part.length;
      if ((this.#bodyBytes += part.length) > MAX_MESSAGE_BYTES) throw oversized();
      if (part.length > 0) this.#parts.push(Buffer.from(part));
      if (this.#left > 0) return null;
      if (this.#endsBy === 'length') return Buffer.concat(this.#parts);

      // A chunk's size follows the line end of the chunk before it.
      const lineEnd = rest.indexOf('\r\n', this.#bodyBytes > 0 ? 2 : 0);
      if (lineEnd < 0) return this.#hold(rest);
      const size = parseInt(rest.toString('latin1', 0, lineEnd), 16);
      if (!(size >= 0)) throw malformed('has a broken chunk');
      if (size === 0)
        return rest.includes('\r\n\r\n', lineEnd) ? Buffer.concat(this.#parts) : this.#hold(rest);
      this.#left = size;
      rest = rest.subarray(lineEnd + 2);
    }
  }

  /** @returns {Buffer | null} the body, if the end of the connection is what ends it */
  finish() {
    return this.#endsBy === 'close' ? Buffer.concat(this.#parts) : null;
  }

  /** @param {string} head */
  #readHead(head) {
    if (!head.startsWith('HTTP/1.')) throw malformed('is not HTTP');
    this.head = head;
    this.#lowerHead = head.toLowerCase();
    const length = BODILESS.test(head) ? 0 : this.header('content-length');
    if (length !== undefined) this.#left = Number(length);
    else if (this.header('transfer-encoding')) this.#endsBy = 'chunks';
    else [this.#endsBy, this.#left] = ['close', Infinity];
    if (!(this.#left >= 0)) throw malformed('has a broken length');
  }

  /** @param {Buffer} bytes */
  #hold(bytes) {
    if (bytes.length > MAX_HEAD_BYTES) throw malformed('has a line with no end');
    this.#held = Buffer.from(bytes);
    return null;
  }
}

export class HttpLine {
  /** @type {import('node:net').Socket | null} */
  #socket = null;
  /** @type {{ reader: ResponseReader, request: string, answer: Answer } | null} */
  #pending = null;
  #usableUntil = Infinity;
  /** The request is on a kept connection, which has brought nothing since. The server may just have closed that. */
  #mayBeStale = false;
  #wire;

  /** @param {import('./wire.js').Wire} wire */
  constructor(wire) {
    this.#wire = wire;
  }

  /**
   * @param {string} request all of it, as text
   * @param {Answer} answer
   */
  send(request, answer) {
    if (performance.now() > this.#usableUntil) this.close();
    this.#pending = { reader: new ResponseReader(), request, answer };
    this.#mayBeStale = this.#socket !== null;
    (this.#socket ??= this.#dial()).write(request);
  }

  /** Lets a request that is under way go out first. */
  close() {
    this.#pending = null;
    this.#socket?.destroySoon();
    this.#socket = null;
  }

  #dial() {
    const socket = this.#wire.dial({
      buffer: READ_BUFFER,
      callback: (length) => {
        if (socket === this.#socket) this.#read(READ_BUFFER.subarray(0, length));
        return true;
      },
    });
    return socket.on('close', () => {
      if (socket !== this.#socket) return;
      this.#socket = null;
      if (this.#pending && this.#mayBeStale && !this.#wire.isCut) {
        this.#wire.forgiveReset();
        return this.send(this.#pending.request, this.#pending.answer);
      }
      this.#settle(this.#pending?.reader.finish() ?? null);
    });
  }

  /** @param {Buffer} bytes */
  #read(bytes) {
    this.#mayBeStale = false;
    try {
      const body = this.#pending?.reader.read(bytes);
      if (body) this.#settle(body);
    } catch (error) {
      this.#wire.note(error instanceof Failure ? error : malformed('holds a message that is not valid'));
      this.#socket?.destroy();
    }
  }

  /** @param {Buffer | null} body */
  #settle(body) {
    if (!this.#pending) return;
    const { reader, request, answer } = this.#pending;
    this.#pending = null;
    if (!body) return answer(null);
    const now = (this.#wire.heardAt = performance.now());
    const keptSeconds = Number(/timeout=(\d+)/.exec(reader.header('keep-alive') ?? '')?.[1] ?? Infinity);
    this.#usableUntil = /close/i.test(reader.header('connection') ?? '')
      ? 0
      : now + 1000 * keptSeconds - KEEP_ALIVE_MARGIN_MS;
    const head = String(reader.head);
    if (reader.header('set-cookie')) this.#wire.keepCookies(cookiesIn(head), request.split(' ', 2)[1]);
    const status = Number(head.slice(9, 12));
    if (status !== 200) this.#wire.note(httpFailure(status, reader.header('location')));
    const decoded = this.#decode(body, reader.header('content-encoding'));
    if (decoded) this.#wire.quoteRefusal(status, decoded);
    answer(status === 200 ? decoded : null);
  }

  /** @type {(...args: Parameters<typeof decodeBody>) => Buffer | null} */
  #decode(body, encoding) {
    try {
      return decodeBody(body, encoding);
    } catch (failure) {
      this.#wire.note(failure);
      return null;
    }
  }
}
