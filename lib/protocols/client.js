/**
 * What the engine knows of a client, whatever its protocol: who and where it is, and that every wait has a
 * deadline and fails with the real cause. A protocol extends this class.
 */
import { Failure, timedOut, withDeadline } from '../base/errors.js';
import { sendPing } from '../net/pings.js';
import { Wire } from '../net/wire.js';

/** @typedef {Required<Omit<import('../public.js').Identity, 'username'>>} Credentials */
/**
 * @typedef {object} ClientConfig what all of a shard's clients have in common
 * @property {import('../net/wire.js').Route} route
 * @property {any} dialect what the protocol's probe found out about the server
 * @property {Credentials} credentials
 * @property {import('../net/traffic.js').Traffic} traffic
 * @property {string} app
 * @property {number} timeoutMs
 * @property {boolean} acknowledges
 * @property {boolean} isFast
 * @property {import('./socket-io/parser.js').Parser | null} [parser] in place of Socket.IO's default one
 * @property {(text: string) => void} notify puts a note in the report
 */
/**
 * @typedef {object} Roster who a client believes is in its rooms
 * @property {(room: string, members: readonly { id: string }[], mayBeStranger: (id: string) => boolean) => boolean} isRight
 * @property {(room: string, members: readonly { id: string }[]) => boolean} [isRaced] it is wrong only by a race that real clients repair
 * @property {number} changedAt when a member was last added or removed
 */
/** @typedef {(data: any, from: string) => void} MessageListener */

const KNOCK_MS = 2000;
/** A pong that has not come by then may never come. */
const PONG_MS = 500;

/** @param {string} what */
const lacks = (what) => new TypeError(`this protocol cannot ${what}`);

/**
 * Calls a scenario's listener, so that a fault in it does not pass for bad bytes from the server.
 * @template {unknown[]} Args
 * @param {(...args: Args) => void} listener
 * @param {Args} args
 */
export function tell(listener, ...args) {
  try {
    listener(...args);
  } catch (error) {
    process.nextTick(() => {
      throw error;
    });
  }
}

export class Client {
  /** What the server and the other clients call this one, once it has logged in. */
  id = '';
  /** The room that the server says it is in. */
  room = '';
  /** @type {string | null} the room to ask for when the user names none; with null the server chooses */
  defaultRoom = null;
  /** @type {string | null} the room that it is going to ask for, which some servers need to know from the URL */
  plannedRoom = null;
  /** Whether `broadcast` and `sendTo` wait for the server's acknowledgement. */
  hasAcks = false;
  /** @type {number | null} how many were in the room on arrival, this client too */
  roomSizeMet = null;
  /** @type {number | null} */
  connectedAt = null;
  /** @type {number | null} */
  loggedInAt = null;
  /** @type {number | null} when the room was joined, if that took a step of its own */
  joinedAt = null;
  /** @type {Roster | null} */
  roster = null;
  /** @type {Failure | null} why the connection is over */
  ended = null;
  /** @type {((failure: Failure) => void) | null} hears of an end that we did not ask for */
  onLost = null;
  /** @type {import('../public.js').Grant | null} what the scenario's `beforeConnect` returned */
  grant = null;
  /** @type {boolean | null} whether the server restored the session of a client that was cut, if it keeps any */
  recovered = null;
  isCut = false;
  /** @type {Set<(failure: Failure) => void>} */
  #waiting = new Set();

  /**
   * @param {ClientConfig} config
   * @param {import('../public.js').Identity} identity
   * @param {string} [localAddress]
   */
  constructor(config, identity, localAddress) {
    this.config = config;
    this.identity = identity;
    this.wire = new Wire(config.route, localAddress);
  }

  /** What the server calls the bare connection. It stands in for `id` when a scenario does its own login. */
  get connectionId() {
    return '';
  }

  /** Something waits for the server's answer. */
  get isWaiting() {
    return this.#waiting.size > 0;
  }

  /** Between two polls there is no connection to cut, so the protocol has to end its transport in `hangUp`. */
  get isPolling() {
    return false;
  }

  /** Whether the server keeps this client's session for it after a cut. */
  get isRecoverable() {
    return false;
  }

  /** The server's limit on one message, where it tells. */
  get maxMessageBytes() {
    return Infinity;
  }

  /** @returns {Promise<void>} */
  async connect() {
    throw lacks('connect');
  }

  /**
   * Connects, logs in and sets `id`, `loggedInAt` and, if that puts it in one, `room`.
   * @param {string | null} _room with null the server chooses
   * @returns {Promise<void>}
   */
  async login(_room) {
    throw lacks('log in');
  }

  /**
   * @param {string} _room
   * @returns {Promise<string[]>} the ids of the others in it
   */
  async join(_room) {
    throw lacks('join a room');
  }

  /**
   * @param {string} _kind
   * @param {unknown} _data
   * @returns {Promise<unknown>} resolves at the server's acknowledgement, or once written if there is none
   */
  async broadcast(_kind, _data) {
    throw lacks('send to a room');
  }

  /**
   * @param {string} _id
   * @param {string} _kind
   * @param {unknown} [_data]
   * @returns {Promise<unknown>}
   */
  async sendTo(_id, _kind, _data) {
    throw lacks('send to one peer');
  }

  /**
   * @param {string} _kind
   * @param {MessageListener} _listener
   * @returns {() => void} stops listening
   */
  onMessage(_kind, _listener) {
    throw lacks('receive messages');
  }

  /**
   * Listens for the `stamp` in the data of one kind of message. A protocol may find it without decoding the rest.
   * @param {string} kind
   * @param {(stamp: string) => void} listener
   */
  onStamp(kind, listener) {
    this.onMessage(kind, (data) => listener(data?.stamp));
  }

  /** Starts to keep a `roster`, if the protocol has one. */
  keepRoster() {}

  /** @returns {import('../net/pings.js').Pingable | null} null when there is no WebSocket */
  get webSocket() {
    return null;
  }

  /**
   * A WebSocket ping, which the server's own process answers, if any does, and none of its listeners sees.
   * @param {number} timeoutMs
   * @returns {Promise<unknown> | null} null when there is no WebSocket
   */
  pingWebSocket(timeoutMs) {
    const socket = this.webSocket;
    return socket && this.wait('drain', (resolve) => sendPing(socket, resolve), timeoutMs);
  }

  /**
   * Makes a request that the protocol obliges a server to turn down. It works after this client has left, too.
   * @param {number} _timeoutMs
   * @returns {Promise<string>} what came of it, as a Failure's code
   */
  async knock(_timeoutMs) {
    throw lacks('knock');
  }

  /**
   * Stands in for a ping where there is no WebSocket, or the server answers none.
   * @param {number} timeoutMs
   * @returns {Promise<unknown>}
   */
  async pingOtherwise(timeoutMs) {
    if (this.connectedAt === null) return;
    if (['TIMEOUT', 'HTTP_504'].includes(await this.knock(timeoutMs))) throw timedOut('drain', timeoutMs);
  }

  /**
   * Resolves once the server has shown that it is at work, in whichever way it is known to.
   * @param {number} timeoutMs
   */
  async ping(timeoutMs) {
    const { answersPings } = this.config.dialect;
    const pong = answersPings === false ? null : this.pingWebSocket(timeoutMs);
    if (!pong) return this.pingOtherwise(timeoutMs);
    if (answersPings) return pong;
    await withDeadline(pong, PONG_MS, 'drain').catch(() =>
      Promise.any([pong, this.pingOtherwise(timeoutMs)]).catch(() => pong),
    );
  }

  /**
   * For a probe: tries out, while the server is calm, what the trial will later rely on.
   * @returns {Promise<import('./protocol.js').Manners>}
   */
  async learnManners() {
    const isOpen = this.connectedAt !== null && !this.ended;
    const pong = isOpen
      ? this.pingWebSocket(KNOCK_MS + 2 * PONG_MS)?.then(
          () => true,
          () => false,
        )
      : undefined;
    const knocked = await this.knock(KNOCK_MS);
    const hasPonged = pong && (await withDeadline(pong, PONG_MS, 'connect').catch(() => false));
    // A server that answers neither may only be busy.
    const answersPings = hasPonged || (knocked === 'TIMEOUT' ? undefined : hasPonged);
    return { compression: this.wire.compression, answersPings, knocked };
  }

  /** Closes what the protocol has opened. */
  hangUp() {}

  /**
   * @param {string} kind
   * @param {(data: any, from: string) => boolean} [matches]
   * @param {number} [timeoutMs]
   * @returns {Promise<any>} the message's data
   */
  waitForMessage(kind, matches = () => true, timeoutMs) {
    return this.wait(
      kind,
      (resolve) => this.onMessage(kind, (data, from) => matches(data, from) && resolve(data)),
      timeoutMs,
    );
  }

  /**
   * @param {keyof Credentials} part
   * @returns {Record<string, any>}
   */
  credentials(part) {
    return { ...this.config.credentials[part], ...this.identity[part], ...this.grant?.[part] };
  }

  /**
   * Gets in with the cookies, the grant and the room of another client of the same person.
   * @param {Client} other
   */
  shareAccess(other) {
    this.grant = other.grant;
    this.plannedRoom ??= other.plannedRoom;
    this.wire.cookies = other.wire.cookies;
    return this;
  }

  /**
   * Takes over from a client that was cut, as a page does that reconnects. A protocol may offer its session too.
   * @param {Client} previous
   */
  resume(previous) {
    this.shareAccess(previous);
  }

  /**
   * @template T
   * @param {string} stage what is being waited for, as an error would name it
   * @param {(resolve: (value: T) => void, reject: (error: unknown) => void) => () => void} begin returns its undoing
   * @param {number} [timeoutMs]
   * @returns {Promise<T>}
   */
  wait(stage, begin, timeoutMs = this.config.timeoutMs) {
    return new Promise((resolve, reject) => {
      if (this.ended) throw this.ended.at(stage);
      /** @type {(settle: (outcome: any) => void) => (outcome: any) => void} */
      const finish = (settle) => (outcome) => {
        clearTimeout(timer);
        this.#waiting.delete(fail);
        undo();
        settle(outcome);
      };
      const fail = (/** @type {Failure} */ failure) => finish(reject)(failure.at(stage));
      const undo = begin(finish(resolve), finish(reject));
      const timer = setTimeout(() => fail(this.wire.explain(timedOut(stage, timeoutMs))), timeoutMs);
      this.#waiting.add(fail);
      this.wire.batch?.wake();
    });
  }

  /**
   * Ends the connection for a reason that was not our choice.
   * @param {Failure} failure
   */
  lose(failure) {
    if (this.ended) return;
    this.#end(failure);
    this.onLost?.(failure);
  }

  /** Drops the connection with no goodbye. Like `close`, it is not counted as a drop. */
  cut() {
    this.isCut = true;
    if (!this.isPolling) this.wire.cut();
    this.close();
  }

  close() {
    this.#end(new Failure('stay', 'LEFT', 'this client has been closed'));
  }

  /** @param {Failure} failure */
  #end(failure) {
    this.ended ??= failure;
    for (const reject of this.#waiting) reject(failure);
    this.hangUp();
    this.wire.close();
  }
}
