/** One simulated EasyRTC user, who says what the browser client says. */
import { Failure, textOf } from '../../base/errors.js';
import { tell } from '../client.js';
import { SocketIoClient } from '../socket-io/client.js';
import { PushReader } from './push-reader.js';
import { Roster } from './roster.js';
import { traits } from './traits.js';

/** @typedef {import('../../public.js').Message} Message */
/** @typedef {import('../../public.js').Recipient} Recipient */

const API_VERSION = '1.1.1-beta';
const USER_CONFIG = {
  userSettings: { sharingAudio: false, sharingVideo: false, sharingData: true, language: 'en-US' },
};
const ACK = { msgType: 'ack' };
const PUSH = /^2[^[]*\["easyrtc(Cmd|Msg)",/;
/** What a call is set up with goes as a command, and everything else between peers as a message. */
const CALL_SIGNALS = ['offer', 'answer', 'candidate', 'reject', 'hangup'];
const KNOWN_CODES = ['REFUSED', ...traits.hints.flatMap(({ codes }) => codes)];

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
  const code = textOf(errorCode ?? 'REFUSED');
  throw new Failure(stage, code, textOf(errorText ?? 'the server refused'), {
    isForeignCode: !KNOWN_CODES.includes(code),
  });
}

export class EasyrtcClient extends SocketIoClient {
  /** @type {Roster | null} */
  roster = null;
  hasAcks = true;
  #pushes = new PushReader(this);
  shortcut = this.config.isFast ? this.#pushes : null;
  /** @type {Map<string, Set<(message: Message) => void>> | null} */
  #listeners = null;

  keepRoster() {
    this.roster = new Roster(this.config.dialect.socketIo < 3);
    this.#pushes.readsUpdates = true;
  }

  /** @param {import('socket.io-client').Socket} socket */
  listenTo(socket) {
    const onPush = (/** @type {unknown} */ message, /** @type {unknown} */ acknowledge) => {
      if (this.config.acknowledges && typeof acknowledge === 'function') acknowledge(ACK);
      this.deliver(message);
    };
    socket.on('easyrtcCmd', onPush).on('easyrtcMsg', onPush);
  }

  /**
   * @param {string} packet
   * @param {number} bytes
   */
  countPush(packet, bytes) {
    const { traffic } = this.config;
    const push = PUSH.exec(packet);
    if (push) traffic.pushes++;
    if (push?.[1] !== 'Cmd' || !packet.includes('"msgType":"roomData"')) return;
    traffic.updates++;
    traffic.updateBytes += bytes;
  }

  /** @param {any} message */
  deliver(message) {
    // A peer may call its own message `roomData`; a browser takes only the server's for an update.
    if (message?.msgType === 'roomData' && !message.senderEasyrtcid)
      this.roster?.apply(message.msgData?.roomData);
    if (this.roster?.isOverfull)
      return this.lose(
        new Failure('stay', 'ROSTER_FLOOD', 'the server sent updates for more than a roster may hold'),
      );
    const listeners = this.#listeners?.get(message?.msgType);
    for (const listener of listeners ?? []) tell(listener, message);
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
  async join(room) {
    const command = { msgType: 'roomJoin', msgData: { roomJoin: { [room]: { roomName: room } } } };
    /** @type {string[] | null} */
    const ids = await this.ask('roomJoin', ['easyrtcCmd', command], (reply) => {
      const { msgData } = refuseError('roomJoin', reply);
      this.joinedAt ??= performance.now();
      return this.#enter(msgData?.roomData, room);
    });
    if (!ids) await this.#findRoom();
    return ids?.filter((id) => id !== this.id) ?? [];
  }

  /** The reply to a join that a listener has redirected names no room. The reply to a presence names all of ours. */
  async #findRoom() {
    const { msgData } = await this.command('setPresence', { setPresence: { show: 'chat' } });
    const name = Object.keys(msgData?.roomData ?? {}).findLast((each) => each !== this.room);
    if (name === undefined) return;
    this.room = name.slice(0, 100);
    this.roomSizeMet = this.roster = null;
    this.config.notify(
      'The server put some clients in another room than they asked for, and sent them no list of who is in it. They use that room, and their rosters are not checked.',
    );
  }

  /**
   * @param {any} roomData
   * @param {string | null} asked a server may put the client somewhere else
   */
  #enter(roomData, asked) {
    this.roster?.apply(roomData);
    const name = asked && roomData?.[asked] ? asked : Object.keys(roomData ?? {})[0];
    if (name === undefined) return null;
    const ids = Object.keys(roomData[name]?.clientList ?? {});
    this.room = name.slice(0, 100);
    this.roomSizeMet = ids.length || this.#pushes.occupantsUnread;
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

  /** @type {SocketIoClient['broadcast']} */
  broadcast(kind, data) {
    return this.send(kind, data, { targetRoom: this.room });
  }

  /** @type {SocketIoClient['sendTo']} */
  async sendTo(targetEasyrtcid, kind, data) {
    const reply = await this[CALL_SIGNALS.includes(kind) ? 'command' : 'send'](kind, data, {
      targetEasyrtcid,
    });
    this.config.traffic.acknowledged++;
    return reply;
  }

  /** @type {SocketIoClient['onMessage']} */
  onMessage(kind, listener) {
    return this.on(kind, ({ msgData, senderEasyrtcid }) => listener(msgData, String(senderEasyrtcid)));
  }

  /** @type {SocketIoClient['pingOtherwise']} A command that changes nothing waits its turn, as a ping does. */
  pingOtherwise(timeoutMs) {
    if (!this.id) return super.pingOtherwise(timeoutMs);
    const command = { msgType: 'setUserCfg', msgData: { setUserCfg: USER_CONFIG } };
    return this.ask('drain', ['easyrtcCmd', command], () => {}, timeoutMs);
  }

  /**
   * @param {string} msgType
   * @param {(message: Message) => void} listener
   */
  on(msgType, listener) {
    if (msgType === 'roomData') this.#pushes.readsUpdates = true;
    this.#pushes.read(msgType);
    return this.#listen(msgType, listener);
  }

  /** @type {SocketIoClient['onStamp']} */
  onStamp(kind, listener) {
    this.#pushes.read(kind, listener);
    this.#listen(kind, ({ msgData }) => listener(msgData?.stamp));
  }

  /**
   * @param {string} msgType
   * @param {(message: Message) => void} listener
   */
  #listen(msgType, listener) {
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
