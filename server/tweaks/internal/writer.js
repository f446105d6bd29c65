import { FULL_BATCH_BYTES } from './window.js';

/** @typedef {[header: Buffer, payload?: Uint8Array | string]} Frame as `ws` hands it over; a lone buffer may hold whole frames */
/** @typedef {(error: Error | null | undefined) => void} Callback */

/** Set in the first byte of a ping, a pong and a close. */
const CONTROL = 0x08;
const WHOLE_TEXT = 0x81;
const ENGINE_IO_HEARTBEATS = ['2', '3'];
const LEAST_ROOM_BYTES = 512;
const EMPTY = Buffer.alloc(0);

/** @type {(() => void)[] | null} what the tick that was last asked for will run */
let nextTick = null;

/**
 * One tick serves all the receivers of a broadcast.
 * @param {() => void} task
 */
function inNextTick(task) {
  if (nextTick) return void nextTick.push(task);
  const tasks = (nextTick = [task]);
  process.nextTick(() => {
    if (nextTick === tasks) nextTick = null;
    for (const each of tasks) each();
  });
}

/**
 * Collects the frames of one `ws` connection, and writes them together.
 *
 * To the server it is a little more of the kernel's send buffer. It copies a frame at once, calls back in the next
 * tick, and does not show in `bufferedAmount`. Engine.IO therefore finds its transport writable whenever it would on
 * stock, and neither waits a second window nor drops a volatile message. A client that falls behind gets its frames
 * the stock way, so its backlog, and the backpressure from that, are as on stock too.
 */
export class Writer {
  /** @type {Buffer | null} */
  #held = null;
  #heldBytes = 0;
  #lastBytes = 0;
  /** @type {Callback[]} of held frames */
  #callbacks = [];
  /** @type {Buffer | null} the latest batch, until the socket has taken it */
  #writing = null;
  #socket;
  #window;
  #sendNow;

  /**
   * @param {any} webSocket one that has just been given its socket
   * @param {import('./window.js').Window} window
   */
  constructor({ _socket: socket, _sender: sender }, window) {
    this.#socket = socket;
    this.#window = window;
    this.#sendNow = sender.sendFrame.bind(sender);
    sender.sendFrame = this.#send.bind(this);
    // Nothing overtakes what is held, whoever writes to the socket or ends it.
    for (const name of ['write', 'end', 'destroy']) {
      const method = socket[name];
      socket[name] = (/** @type {unknown[]} */ ...args) => {
        this.flush();
        return method.apply(socket, args);
      };
    }
  }

  /**
   * @param {Frame} frame
   * @param {Callback} [callback]
   */
  #send(frame, callback) {
    const header = frame[0];
    const payload = frame[1] ?? EMPTY;
    const bytes = header.length + (typeof payload === 'string' ? lengthIn(header) : payload.length);
    if (this.#heldBytes + bytes > FULL_BATCH_BYTES) this.flush();
    if (bytes > FULL_BATCH_BYTES || isUrgent(header, payload) || !(this.#held || this.#keepsUp())) {
      // Later frames must not be called back before this one.
      nextTick = null;
      return this.#sendNow(frame, callback);
    }

    const held = this.#makeRoom(bytes);
    const payloadAt = this.#heldBytes + header.length;
    held.set(header, this.#heldBytes);
    if (typeof payload !== 'string') held.set(payload, payloadAt);
    // Text with one byte for each character is ASCII, which needs no encoding.
    else held.write(payload, payloadAt, header.length + payload.length === bytes ? 'latin1' : 'utf8');
    this.#heldBytes += bytes;
    if (typeof callback === 'function' && this.#callbacks.push(callback) === 1) inNextTick(this.#callBack);
  }

  /** Under TLS even a quick write lasts a turn of the event loop, so one batch on its way is no backlog yet. */
  #keepsUp() {
    const { writable, writableLength } = this.#socket;
    return writable && (writableLength === 0 || writableLength === this.#writing?.length);
  }

  /** @param {number} bytes */
  #makeRoom(bytes) {
    const held = this.#held;
    const needed = this.#heldBytes + bytes;
    if (held && needed <= held.length) return held;
    const wanted = Math.max(2 * needed, this.#lastBytes + (this.#lastBytes >> 2), LEAST_ROOM_BYTES);
    this.#held = Buffer.allocUnsafe(Math.min(wanted, FULL_BATCH_BYTES));
    if (held) held.copy(this.#held, 0, 0, this.#heldBytes);
    else this.#window.add(this);
    return this.#held;
  }

  /** While a batch is on its way the client may be a slow one, so the callbacks wait until that has gone. */
  #callBack = () => {
    if (this.#writing) return;
    // One is the usual case, and needs no new list.
    if (this.#callbacks.length === 1) this.#callbacks.pop()?.(null);
    else for (const callback of this.#takeCallbacks()) callback(null);
  };

  #takeCallbacks() {
    const callbacks = this.#callbacks;
    this.#callbacks = [];
    return callbacks;
  }

  flush() {
    if (!this.#held) return;
    const batch = this.#held.subarray(0, this.#heldBytes);
    const callbacks = this.#takeCallbacks();
    this.#held = null;
    this.#heldBytes = 0;
    this.#lastBytes = batch.length;
    this.#writing = batch;
    this.#socket.write(batch, (/** @type {Error | null | undefined} */ error) => {
      if (this.#writing === batch) this.#writing = null;
      if (this.#callbacks.length > 0) process.nextTick(this.#callBack);
      for (const callback of callbacks) callback(error);
    });
  }
}

/**
 * @param {Buffer} header
 * @param {Uint8Array | string} payload
 */
function isUrgent(header, payload) {
  const first = header[0];
  if (first & CONTROL) return true;
  return first === WHOLE_TEXT && payload.length === 1 && ENGINE_IO_HEARTBEATS.includes(String(payload));
}

/**
 * The bytes of a frame's payload, which ws has already counted.
 * @param {Buffer} header
 */
function lengthIn(header) {
  const short = header[1] & 0x7f;
  return short < 126 ? short : short === 126 ? header.readUInt16BE(2) : header.readUIntBE(4, 6);
}
