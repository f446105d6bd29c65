/** A client of any Socket.IO server. A protocol that runs on Socket.IO adds its own messages to this. */
import { randomUUID } from 'node:crypto';
import { Failure, messageOf, textOf } from '../../base/errors.js';
import { knock } from '../../net/knock.js';
import { requestHeaders } from '../../net/upgrade.js';
import { Client } from '../client.js';
import { watchEngine } from './engine-watch.js';
import { trimListeners } from './fast-transports.js';
import { openSocket } from './socket.js';

/** @typedef {import('socket.io-client').Socket} Socket */

/** @type {Record<string, string>} */
const DROP_CODES = {
  'io server disconnect': 'SERVER_DISCONNECT',
  'ping timeout': 'PING_TIMEOUT',
  'parse error': 'MALFORMED',
};
const USUAL_MESSAGE_LIMIT = 1e6;
const CONNECT_ERROR_PACKET = 4;
const NO_BYTES = Buffer.alloc(0);

export class SocketIoClient extends Client {
  /** @type {Socket | null} */
  #socket = null;
  /** @type {Promise<void> | null} */
  #connected = null;
  /** Someone listens on the bare socket, so every packet has to reach it. */
  isSocketShared = false;
  /** The transport has opened, whatever became of Socket.IO's own handshake. */
  hasOpened = false;
  /** @type {{ _pid: string, _lastOffset?: string } | null} under connection state recovery, what to offer */
  #session = null;
  largestSentBytes = 0;
  /** The size of the ack that is being read, for a protocol that follows the sizes of its packets. */
  replyBytes = 0;
  /** @type {import('./shortcut.js').Shortcut | null} a protocol sets it to have the fast transports */
  shortcut = null;
  /** What names the namespace in a packet, such as `/chat,`. */
  namespaceBytes =
    this.config.dialect.namespace === '/' ? NO_BYTES : Buffer.from(`${this.config.dialect.namespace},`);

  get socket() {
    const socket = this.#open();
    this.isSocketShared = true;
    return socket;
  }

  get connectionId() {
    return this.#socket?.id ?? '';
  }

  /** The server can restore this session, from the last event without an ack that socket.io-client has seen. */
  get isRecoverable() {
    return Boolean(/** @type {any} */ (this.#socket)?._pid);
  }

  get isPolling() {
    return this.#socket?.io.engine.transport?.name === 'polling';
  }

  /** @param {Client} previous */
  resume(previous) {
    super.resume(previous);
    const { _pid, _lastOffset } = /** @type {any} */ (/** @type {SocketIoClient} */ (previous).#socket ?? {});
    if (_pid) this.#session = { _pid, _lastOffset };
  }

  /** Socket.IO tells it from 4.5 on. */
  get maxMessageBytes() {
    const limit = /** @type {any} */ (this.#socket)?.io.engine._maxPayload;
    return limit > 0 ? limit : Infinity;
  }

  /**
   * Sets the protocol's listeners, before the socket connects.
   * @param {Socket} _socket
   */
  listenTo(_socket) {}

  /**
   * Counts a packet in the traffic's `pushes` and `updates`, if it is one.
   * @param {string} _packet without Engine.IO's type digit
   * @param {number} _bytes
   */
  countPush(_packet, _bytes) {}

  /** @param {number} _bytes of an attachment to the packet that was counted last */
  countAttachment(_bytes) {}

  #open() {
    if (this.#socket) return this.#socket;
    const socket = (this.#socket = openSocket(this));
    Object.assign(socket, this.#session);
    const onRefusal = (/** @type {any} */ error) => this.lose(this.#explainRefusal(error));
    // socket.io-client makes an Error of a refusal's message, and throws on some that are not text.
    socket.io.on('packet', ({ type, data }) => {
      if (type === CONNECT_ERROR_PACKET && typeof data?.message === 'object') data.message = messageOf(data);
    });
    this.listenTo(socket);
    socket.on('connect_error', onRefusal);
    // Socket.IO 1 and 2 report a middleware's refusal this way.
    socket.on('error', (error) => !socket.connected && onRefusal(error));
    socket.on('connect', () => {
      this.connectedAt = performance.now();
      this.wire.problem = null;
      trimListeners(socket);
      if (this.#session) this.recovered = Boolean(socket.recovered);
    });
    socket.on('disconnect', (reason) => {
      const cause = !(reason in DROP_CODES) && (this.#explainOversize() ?? this.wire.problem);
      this.lose(
        cause || new Failure('stay', DROP_CODES[reason] ?? 'CLOSED', `the connection ended: ${reason}`),
      );
    });
    socket.open();
    watchEngine(socket.io, this);
    // Socket.IO says nothing when a transport closes before its handshake is done.
    socket.io.engine.on('close', (reason) => {
      if (this.connectedAt === null && reason !== 'forced close')
        setImmediate(onRefusal, { type: 'TransportError' });
    });
    return socket;
  }

  /** A server closes the connection without a word when a message passes its limit. */
  #explainOversize() {
    const limit = Number.isFinite(this.maxMessageBytes) ? this.maxMessageBytes : USUAL_MESSAGE_LIMIT;
    if (this.largestSentBytes <= limit) return null;
    const message = `the server hung up after a message of ${this.largestSentBytes} bytes, over the limit of ${limit}`;
    return new Failure('stay', 'PAYLOAD_TOO_LARGE', message);
  }

  /** @param {any} error */
  #explainRefusal(error) {
    const text = messageOf(error);
    if (/Socket\.IO server in v2|^server error$/.test(text)) {
      return new Failure('connect', 'VERSION_MISMATCH', 'the server speaks another generation of Socket.IO');
    }
    if (text === 'Invalid namespace') {
      const { namespace } = this.config.dialect;
      return new Failure('connect', 'BAD_NAMESPACE', `the server has no namespace ${namespace}`);
    }
    if (error?.type !== 'TransportError') {
      const reason = error?.data == null ? '' : ` (${textOf(error.data)})`;
      return new Failure('connect', 'HANDSHAKE_REFUSED', `the server said: ${text}${reason}`);
    }
    return this.wire.problem ?? new Failure('connect', 'CLOSED', 'the connection ended during the handshake');
  }

  hangUp() {
    // With the transport closed first, Socket.IO's goodbye is never sent.
    if (this.isCut) this.#socket?.io.engine.close();
    this.#socket?.close();
  }

  connect() {
    return (this.#connected ??= this.wait('connect', (resolve) => {
      const socket = this.#open();
      const done = () => resolve(undefined);
      if (socket.connected) queueMicrotask(done);
      socket.on('connect', done);
      return () => socket.off('connect', done);
    }));
  }

  /** @type {Client['knock']} Engine.IO refuses a session that it does not know, whichever transports it has. */
  knock(timeoutMs) {
    const { path, socketIo } = this.config.dialect;
    const own = { EIO: socketIo < 3 ? '3' : '4', transport: 'polling', sid: randomUUID() };
    const query = new URLSearchParams({ ...this.credentials('query'), ...own });
    const headers = requestHeaders(this.wire.route.url, this.credentials('headers'));
    return knock(this.wire, `${path.replace(/\/$/, '')}/?${query}`, headers, timeoutMs);
  }

  get webSocket() {
    const ws = /** @type {any} */ (this.#socket?.io.engine.transport)?.ws;
    if (!ws || ws.fast) return ws?.fast ?? null;
    // Whoever gets it sets `onPong`.
    return ws.onPong ? ws : ws.on('pong', (/** @type {Buffer} */ payload) => ws.onPong?.(String(payload)));
  }

  /**
   * Emits an event and waits for its ack.
   * @param {string} stage
   * @param {[string, ...unknown[]]} event its name and arguments
   * @param {(...reply: any[]) => unknown} read runs as the ack arrives, ahead of any push that follows it
   * @param {number} [timeoutMs]
   * @returns {Promise<any>}
   */
  ask(stage, event, read, timeoutMs) {
    /** @type {Parameters<Client['wait']>[1]} */
    const begin = (resolve, reject) => {
      const socket = /** @type {any} */ (this.#open());
      const ackId = socket.ids;
      const onReply = (/** @type {unknown[]} */ ...reply) => {
        try {
          resolve(read(...reply));
        } catch (error) {
          reject(error);
        }
      };
      if (!socket.io.engine.transport?.ws?.ask?.(socket, event, onReply)) socket.emit(...event, onReply);
      return () => delete socket.acks[ackId];
    };
    return this.wait(stage, begin, timeoutMs);
  }

  /**
   * @param {string} event
   * @param {unknown[]} args
   */
  async request(event, ...args) {
    await this.connect();
    return this.ask(event, [event, ...args], (reply) => reply);
  }

  /**
   * @param {string} event
   * @param {(payload: any) => boolean} [matches]
   * @param {number} [timeoutMs]
   */
  waitForEvent(event, matches = () => true, timeoutMs) {
    /** @type {Parameters<Client['wait']>[1]} */
    const begin = (resolve) => {
      const listener = (/** @type {unknown} */ payload) => matches(payload) && resolve(payload);
      this.socket.on(event, listener);
      return () => this.socket.off(event, listener);
    };
    return this.wait(event, begin, timeoutMs);
  }
}
