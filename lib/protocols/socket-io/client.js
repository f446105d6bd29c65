/** One Socket.IO connection, where everything that waits has a deadline and fails with the real cause. */
import { Failure, messageOf, timedOut } from '../../base/errors.js';
import { openSocket } from './socket.js';
import { Wire } from '../../net/wire.js';

/**
 * @typedef {object} ClientConfig what all of a shard's clients have in common
 * @property {import('../../net/wire.js').Route} route
 * @property {import('./socket.js').Dialect} dialect
 * @property {import('./socket.js').Credentials} credentials
 * @property {import('../../net/wire.js').Tally} tally
 * @property {string} app
 * @property {number} timeoutMs
 * @property {boolean} acknowledges
 * @property {boolean} isFast
 */

/** @type {Record<string, string>} */
const DROP_CODES = {
  'io server disconnect': 'SERVER_DISCONNECT',
  'ping timeout': 'PING_TIMEOUT',
  'parse error': 'MALFORMED',
};
const USUAL_MESSAGE_LIMIT = 1e6;
const ACK = { msgType: 'ack' };
const MAIN_NAMESPACE = Buffer.alloc(0);

export class Connection {
  /** @type {import('socket.io-client').Socket | null} */
  #socket = null;
  /** @type {Promise<void> | null} */
  #connected = null;
  /** @type {Set<(failure: Failure) => void>} */
  #waiting = new Set();
  /** @type {Failure | null} why the connection is over */
  ended = null;
  /** @type {((failure: Failure) => void) | null} hears of an end that we did not ask for */
  onLost = null;
  /** @type {number | null} */
  connectedAt = null;
  readsUpdates = false;
  readsMessages = false;
  occupantsUnread = 0;
  largestSentBytes = 0;

  /**
   * @param {ClientConfig} config
   * @param {import('../../public.js').Identity} identity
   * @param {string} [localAddress]
   */
  constructor(config, identity, localAddress) {
    const { namespace } = config.dialect;
    this.config = config;
    this.identity = identity;
    this.wire = new Wire(config.route, localAddress);
    this.tally = config.tally;
    this.acknowledges = config.acknowledges;
    this.takesFastPath = config.isFast;
    this.namespacePrefix = namespace === '/' ? MAIN_NAMESPACE : Buffer.from(`${namespace},`);
  }

  get socket() {
    const socket = this.#open();
    this.takesFastPath = false;
    return socket;
  }

  get isWaiting() {
    return this.#waiting.size > 0;
  }

  /** The server's limit on a message, which Socket.IO tells from 4.5 on. */
  get maxMessageBytes() {
    const limit = /** @type {any} */ (this.#socket)?.io.engine._maxPayload;
    return limit > 0 ? limit : Infinity;
  }

  /** @param {any} _message an EasyRTC push that someone here reads */
  deliver(_message) {}

  /** @param {keyof import('./socket.js').Credentials} part */
  credentials(part) {
    return { ...this.config.credentials[part], ...this.identity[part] };
  }

  #open() {
    if (this.#socket) return this.#socket;
    const [headers, query, auth] = /** @type {const} */ (['headers', 'query', 'auth']).map((part) =>
      this.credentials(part),
    );
    const socket = openSocket(this.config.dialect, { headers, query, auth, credential: {} }, this);
    this.#socket = socket;
    const onPush = (/** @type {unknown} */ message, /** @type {unknown} */ acknowledge) => {
      if (this.acknowledges && typeof acknowledge === 'function') acknowledge(ACK);
      this.deliver(message);
    };
    const onRefusal = (/** @type {any} */ error) => this.#lose(this.#explainRefusal(error));
    socket.on('easyrtcCmd', onPush).on('easyrtcMsg', onPush).on('connect_error', onRefusal);
    // Socket.IO 1 and 2 report a middleware's refusal this way.
    socket.on('error', (error) => !socket.connected && onRefusal(error));
    socket.on('connect', () => {
      this.connectedAt = performance.now();
      this.wire.problem = null;
    });
    socket.on('disconnect', (reason) => {
      const cause = !(reason in DROP_CODES) && (this.#explainOversize() ?? this.wire.problem);
      this.#lose(
        cause || new Failure('stay', DROP_CODES[reason] ?? 'CLOSED', `the connection ended: ${reason}`),
      );
    });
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
      return new Failure(
        'connect',
        'BAD_NAMESPACE',
        `the server has no namespace ${this.config.dialect.namespace}`,
      );
    }
    if (error?.type !== 'TransportError')
      return new Failure('connect', 'HANDSHAKE_REFUSED', `the server said: ${text}`);
    return this.wire.problem ?? new Failure('connect', 'CLOSED', 'the connection ended during the handshake');
  }

  /** @param {Failure} failure */
  #lose(failure) {
    if (this.ended) return;
    this.#end(failure);
    this.onLost?.(failure);
  }

  /** @param {Failure} failure */
  #end(failure) {
    this.ended ??= failure;
    for (const reject of this.#waiting) reject(failure);
    this.#socket?.close();
    this.wire.close();
  }

  close() {
    this.#end(new Failure('stay', 'LEFT', 'this client has been closed'));
  }

  /**
   * @template T
   * @param {string} stage
   * @param {(resolve: (value: T) => void, reject: (error: unknown) => void) => () => void} begin returns its undoing
   * @param {number} [timeoutMs]
   * @returns {Promise<T>}
   */
  wait(stage, begin, timeoutMs = this.config.timeoutMs) {
    return new Promise((resolve, reject) => {
      if (this.ended) throw new Failure(stage, this.ended.code, this.ended.message);
      /** @type {(settle: (outcome: any) => void) => (outcome: any) => void} */
      const finish = (settle) => (outcome) => {
        clearTimeout(timer);
        this.#waiting.delete(fail);
        undo();
        settle(outcome);
      };
      const fail = (/** @type {Failure} */ { code, message }) =>
        finish(reject)(new Failure(stage, code, message));
      const undo = begin(finish(resolve), finish(reject));
      const timer = setTimeout(() => fail(timedOut(stage, timeoutMs)), timeoutMs);
      this.#waiting.add(fail);
    });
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

  /**
   * Emits an event and waits for its ack.
   * @param {string} stage
   * @param {[string, ...unknown[]]} event its name and arguments
   * @param {(reply: any) => unknown} read runs as the ack arrives, ahead of any push that follows it
   * @param {number} [timeoutMs]
   * @returns {Promise<any>}
   */
  ask(stage, event, read, timeoutMs) {
    /** @type {Parameters<Connection['wait']>[1]} */
    const begin = (resolve, reject) => {
      const socket = /** @type {any} */ (this.#open());
      const ackId = socket.ids;
      socket.emit(...event, (/** @type {unknown} */ reply) => {
        try {
          resolve(read(reply));
        } catch (error) {
          reject(error);
        }
      });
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
    /** @type {Parameters<Connection['wait']>[1]} */
    const begin = (resolve) => {
      const listener = (/** @type {unknown} */ payload) => matches(payload) && resolve(payload);
      this.socket.on(event, listener);
      return () => this.socket.off(event, listener);
    };
    return this.wait(event, begin, timeoutMs);
  }
}
