/** One simulated EasyRTC user, who says what the browser client says. */
import { Failure } from '../../base/errors.js';
import { Connection } from '../socket-io/client.js';

/** @typedef {import('../../public.js').Message} Message */
/** @typedef {import('../../public.js').Recipient} Recipient */

const API_VERSION = '1.1.1-beta';
const USER_CONFIG = {
  userSettings: { sharingAudio: false, sharingVideo: false, sharingData: true, language: 'en-US' },
};

/**
 * @param {string} stage
 * @param {any} reply
 * @returns {Message}
 */
function refuseError(stage, reply) {
  if (typeof reply?.msgType !== 'string')
    throw new Failure(stage, 'MALFORMED', 'the reply is not an EasyRTC message');
  if (reply.msgType !== 'error') return reply;
  const { errorCode, errorText } = reply.msgData ?? {};
  const text = (/** @type {unknown} */ value) => (typeof value === 'string' ? value : JSON.stringify(value));
  throw new Failure(stage, text(errorCode ?? 'REFUSED'), text(errorText ?? 'the server refused'));
}

export class Client extends Connection {
  id = '';
  room = '';
  /** @type {number | null} how many were in the room on arrival, this client too */
  roomSizeMet = null;
  /** @type {number | null} */
  loggedInAt = null;
  /** @type {number | null} when the room was joined, if that took a command */
  joinedAt = null;
  /** @type {import('./roster.js').Roster | null} */
  roster = null;
  /** @type {Map<string, Set<(message: Message) => void>> | null} */
  #listeners = null;

  /** @param {import('./roster.js').Roster} roster */
  keep(roster) {
    this.roster = roster;
    this.readsUpdates = true;
  }

  /** @param {any} message */
  deliver(message) {
    // A peer may call its own message `roomData`; a browser takes only the server's for an update.
    if (message?.msgType === 'roomData' && !message.senderEasyrtcid)
      this.roster?.apply(message.msgData?.roomData);
    const listeners = this.#listeners?.get(message?.msgType);
    if (!listeners) return;
    try {
      for (const listener of listeners) listener(message);
    } catch (error) {
      // A fault in a scenario's listener must not pass for bad bytes from the server.
      process.nextTick(() => {
        throw error;
      });
    }
  }

  /** @param {string | null} room */
  async login(room) {
    await this.connect();
    const credential = this.credentials('credential');
    const msgData = {
      apiVersion: API_VERSION,
      applicationName: this.config.app,
      username: this.identity.username,
      credential: Object.keys(credential).length > 0 ? credential : undefined,
      roomJoin: room ? { [room]: { roomName: room } } : undefined,
      setUserCfg: USER_CONFIG,
    };
    await this.ask('auth', ['easyrtcAuth', { msgType: 'authenticate', msgData }], (reply) => {
      const token = refuseError('auth', reply).msgData;
      if (typeof token?.easyrtcid !== 'string')
        throw new Failure('auth', 'MALFORMED', 'the reply is not a token');
      this.loggedInAt = performance.now();
      this.id = token.easyrtcid.slice(0, 100);
      this.#enter(token.roomData, room);
    });
  }

  /**
   * @param {string} room
   * @returns {Promise<string[]>}
   */
  join(room) {
    const command = { msgType: 'roomJoin', msgData: { roomJoin: { [room]: { roomName: room } } } };
    return this.ask('roomJoin', ['easyrtcCmd', command], (reply) => {
      const { msgData } = refuseError('roomJoin', reply);
      this.joinedAt ??= performance.now();
      return this.#enter(msgData?.roomData, room).filter((id) => id !== this.id);
    });
  }

  /**
   * @param {any} roomData
   * @param {string | null} asked a server may put the client somewhere else
   */
  #enter(roomData, asked) {
    this.roster?.apply(roomData);
    const name = asked && roomData?.[asked] ? asked : Object.keys(roomData ?? {})[0];
    if (name === undefined) return [];
    const ids = Object.keys(roomData[name]?.clientList ?? {});
    this.room = name.slice(0, 100);
    this.roomSizeMet = ids.length || this.occupantsUnread;
    return ids;
  }

  /** @param {string} room */
  async leave(room) {
    const { msgData } = await this.command('roomLeave', { roomLeave: { [room]: { roomName: room } } });
    this.roster?.apply(msgData?.roomData);
    if (this.room === room) this.room = '';
  }

  /**
   * @param {string} msgType
   * @param {unknown} msgData
   * @param {Recipient} to
   * @returns {Promise<Message>}
   */
  async send(msgType, msgData, to) {
    if (!to) throw new TypeError('send needs a recipient: { targetRoom } or { targetEasyrtcid }');
    const message = { msgType, ...to, msgData };
    return this.ask('message', ['easyrtcMsg', message], (reply) => refuseError('message', reply));
  }

  /**
   * @param {string} msgType
   * @param {unknown} [msgData]
   * @param {Recipient} [to]
   * @returns {Promise<Message>}
   */
  command(msgType, msgData, to) {
    return this.ask('command', ['easyrtcCmd', { msgType, ...to, msgData }], (reply) =>
      refuseError('command', reply),
    );
  }

  /**
   * Resolves once the server has worked through what it was sent before, or after `timeoutMs` without a sign.
   * @param {number} timeoutMs
   */
  async catchUp(timeoutMs) {
    const command = { msgType: 'setUserCfg', msgData: { setUserCfg: USER_CONFIG } };
    await this.ask('drain', ['easyrtcCmd', command], () => {}, timeoutMs).catch(() => {});
  }

  /**
   * @param {string} msgType
   * @param {(message: Message) => void} listener
   */
  on(msgType, listener) {
    if (msgType === 'roomData') this.readsUpdates = true;
    else this.readsMessages = true;
    const listeners = (this.#listeners ??= new Map()).get(msgType) ?? new Set();
    this.#listeners.set(msgType, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /**
   * @param {string} msgType
   * @param {(message: Message) => boolean} [matches]
   * @param {number} [timeoutMs]
   * @returns {Promise<Message>}
   */
  waitFor(msgType, matches = () => true, timeoutMs) {
    return this.wait(
      msgType,
      (resolve) => this.on(msgType, (message) => matches(message) && resolve(message)),
      timeoutMs,
    );
  }
}
