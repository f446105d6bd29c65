import { frameOf } from './frames.js';
import { FULL_BATCH_BYTES } from './window.js';

/** @typedef {import('./frames.js').Write} Write */
/** @typedef {{ window: import('./window.js').Window | null, backlogBytes: number }} LineRules */

/** What a waiting message takes in memory beside its data, roughly. */
const OVERHEAD_BYTES = 200;
const OPEN = 1;
/** What uWebSockets.js answers when it drops a message, since more than its own `maxBackpressure` waits. */
const DROPPED = 2;
/** The events in which Engine.IO shows its writes, on a connection or on the server. */
const WRITE_EVENTS = ['packetCreate', 'flush', 'drain'];

/**
 * One client's Engine.IO connection. Every write to it passes through here, whoever makes it, so nothing can
 * overtake what is waiting.
 */
export class Line {
  /** Gets each write that is not a tweak's own, and returns what to write. */
  beforeWrite = (/** @type {any} */ data) => data;
  #isGathering = false;
  /** @type {Write[]} */
  #queue = [];
  #queuedBytes = 0;
  /** What was handed to Engine.IO since its buffer was last empty. */
  #backlogBytes = 0;
  #isCut = false;
  #watchesNative = false;
  #conn;
  #write;
  #rules;
  #onCut;

  /**
   * @param {any} conn
   * @param {LineRules} rules
   * @param {() => void} onCut
   */
  constructor(conn, rules, onCut) {
    this.#conn = conn;
    this.#rules = rules;
    this.#onCut = onCut;
    this.#write = conn.write.bind(conn);
    conn.write = (/** @type {any} */ data, /** @type {any} */ options, /** @type {any} */ callback) => {
      this.push({ data: this.beforeWrite(data), options, callback });
      if (this.#isGathering) this.flushSoon();
      else this.flush();
      return conn;
    };
    const close = conn.close.bind(conn);
    conn.close = (/** @type {unknown[]} */ ...args) => {
      this.flush();
      return close(...args);
    };
  }

  /**
   * Lets what `send` writes wait for the window.
   * @param {() => void} send
   */
  gather(send) {
    this.#isGathering = true;
    try {
      send();
    } finally {
      this.#isGathering = false;
    }
  }

  /** @param {Write} write */
  push(write) {
    this.#queue.push(write);
    this.#queuedBytes += (write.data?.length ?? write.data?.byteLength ?? 0) + OVERHEAD_BYTES;
  }

  flushSoon() {
    const { window } = this.#rules;
    if (window && this.#queuedBytes < FULL_BATCH_BYTES) window.add(this);
    else this.flush();
  }

  flush() {
    const [conn, queue, bytes] = [this.#conn, this.#queue, this.#queuedBytes];
    if (queue.length === 0) return;
    this.#queue = [];
    this.#queuedBytes = 0;
    if (this.#isCut || conn.readyState === 'closed') return;
    const { transport } = conn;
    if (transport.socket?.getBufferedAmount) this.#watchNative(transport.socket);
    if (conn.writeBuffer.length === 0) this.#backlogBytes = 0;
    else if (this.#backlogBytes + (transport.socket?.bufferedAmount ?? 0) > this.#rules.backlogBytes)
      return this.#cut();
    if (this.#writeFrames(queue)) return;
    this.#backlogBytes += bytes;

    // Engine.IO sends the first message alone, unless the transport seems busy while they are handed over.
    const isBatch = queue.length > 1 && transport.writable;
    if (isBatch) transport.writable = false;
    for (const { data, options, callback } of queue) this.#write(data, options, callback);
    if (!isBatch) return;
    transport.writable = true;
    const stream = transport.socket?._socket;
    stream?.cork?.();
    conn.flush();
    stream?.uncork?.();
  }

  /**
   * Writes ready frames straight to an idle WebSocket, which is several times cheaper than Engine.IO's way.
   * Compression, binary data, a backlog and anyone who watches Engine.IO's packets all need that way.
   * @param {Write[]} queue
   */
  #writeFrames(queue) {
    const conn = this.#conn;
    const { writable, socket: webSocket } = conn.transport;
    const isIdle = writable && conn.writeBuffer.length === 0 && webSocket?._socket?.writableLength === 0;
    if (!isIdle || conn.readyState !== 'open' || webSocket.readyState !== OPEN || webSocket.extensions !== '')
      return false;
    if (WRITE_EVENTS.some((event) => conn.listenerCount(event) + conn.server.listenerCount(event) > 0))
      return false;
    if (!queue.some(({ frame }) => frame)) return false;
    if (queue.some(({ data, callback }) => typeof data !== 'string' || callback)) return false;
    const frames = queue.map(({ data, frame }) => frame ?? frameOf(data));
    const bytes = frames.length === 1 ? frames[0] : Buffer.concat(frames);
    // The sender is where `batch` collects frames. That of ws 1 takes no ready ones.
    if (webSocket._sender?.sendFrame) webSocket._sender.sendFrame([bytes]);
    else webSocket._socket.write(bytes);
    return true;
  }

  /**
   * uWebSockets.js takes every message at once, so the backlog is in its buffer, and Engine.IO's stays empty.
   * @param {any} webSocket
   */
  #watchNative(webSocket) {
    const { backlogBytes } = this.#rules;
    if (this.#watchesNative || backlogBytes === Infinity) return;
    this.#watchesNative = true;
    const { send } = webSocket;
    webSocket.send = (/** @type {unknown[]} */ ...args) => {
      if (this.#isCut) return DROPPED;
      const status = webSocket.getBufferedAmount() > backlogBytes ? DROPPED : send.apply(webSocket, args);
      if (status === DROPPED) this.#cut();
      return status;
    };
  }

  /** A client that is cut off knows that it has missed something. One whose messages were dropped would not. */
  #cut() {
    this.#isCut = true;
    // Later, because its departure must not be announced in the middle of another message's delivery.
    setImmediate(() => {
      this.#onCut();
      // An orderly close would wait for the client to read.
      const { socket } = this.#conn.transport;
      if (!this.#watchesNative) socket?.terminate?.();
      else if (this.#conn.readyState !== 'closed') socket.close();
      this.#conn.onClose('forced close');
    });
  }
}
