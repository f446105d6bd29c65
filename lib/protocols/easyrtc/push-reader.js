/** Counts EasyRTC's pushes by their first bytes, and decodes only what someone reads. */
import { tell } from '../client.js';
import { cutRoster } from './token.js';

/** @typedef {import('../socket-io/fast-transports.js').Shortcut} Shortcut */

const ROOM_UPDATE = Buffer.from('["easyrtcCmd",{"msgData":{"roomData":');
const MESSAGE = Buffer.from('["easyrtcMsg",{');
const EVENT_NAME_BYTES = '["easyrtcMsg",'.length;
const [COMMAND_LETTER] = Buffer.from('C');
const LETTER_AT = '["easyrtc'.length;
const ACK = Buffer.from('[{"msgType":"ack"}]');
const LONG_TOKEN_BYTES = 2048;
const STAMP_KEY = '"stamp":"';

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

/** @implements {Shortcut} */
export class PushReader {
  /** Someone reads room updates, so they are decoded, as is the roster in the token. */
  readsUpdates = false;
  /** @type {string[] | null} the `msgType` field of each kind of message that someone reads whole */
  #kinds = null;
  /** @type {{ mark: string, listener: (stamp: string) => void } | null} */
  #stamps = null;
  /** The size of a roster that was counted and cut from the token. */
  occupantsUnread = 0;
  #client;

  /** @param {import('./client.js').EasyrtcClient} client */
  constructor(client) {
    this.#client = client;
  }

  get ack() {
    return ACK;
  }

  /**
   * @param {string} kind
   * @param {(stamp: string) => void} [listener] wants nothing but the stamp
   */
  read(kind, listener) {
    const mark = `"msgType":${JSON.stringify(kind)}`;
    if (listener && !this.#stamps) this.#stamps = { mark, listener };
    else if (!this.#kinds?.includes(mark)) (this.#kinds ??= []).push(mark);
  }

  /** @type {Shortcut['isPush']} */
  isPush(buffer, at, end) {
    return startsWith(buffer, at, end, buffer[at + LETTER_AT] === COMMAND_LETTER ? ROOM_UPDATE : MESSAGE);
  }

  /** @type {Shortcut['take']} */
  take(buffer, at, end, packetBytes, isDeferred) {
    const { traffic } = this.#client.config;
    const isUpdate = buffer[at + LETTER_AT] === COMMAND_LETTER;
    traffic.pushes++;
    traffic.bytesRead += packetBytes;
    if (isUpdate) {
      traffic.updates++;
      traffic.updateBytes += packetBytes;
    }
    if (isUpdate ? !this.readsUpdates : !this.#kinds && !this.#stamps) return;
    const json = buffer.toString('utf8', at + EVENT_NAME_BYTES, end);
    if (!isUpdate && !isDeferred && this.#takeStamp(json)) return;
    const [message] = JSON.parse(`[${json}`);
    if (isDeferred) process.nextTick(() => this.#client.deliver(message));
    else this.#client.deliver(message);
  }

  /**
   * A quote inside a JSON string is escaped, so the marks can match only real fields. A message that does
   * not have its kind ahead of its data, and the stamp first in that, is decoded whole.
   * @param {string} json
   */
  #takeStamp(json) {
    const stamps = this.#stamps;
    const kindAt = json.indexOf('"msgType":');
    if (!stamps || !json.startsWith(stamps.mark, kindAt) || this.#kinds?.includes(stamps.mark)) return false;
    const dataAt = json.indexOf('"msgData":');
    const from = json.indexOf(STAMP_KEY) + STAMP_KEY.length;
    if (kindAt > dataAt || from !== dataAt + '"msgData":{'.length + STAMP_KEY.length) return false;
    const stamp = json.slice(from, json.indexOf('"', from));
    if (stamp.includes('\\')) return false;
    tell(stamps.listener, stamp);
    return true;
  }

  /** @type {Shortcut['textOf']} */
  textOf(packet) {
    const client = this.#client;
    const token =
      !client.isSocketShared && !this.readsUpdates && packet.length > LONG_TOKEN_BYTES && cutRoster(packet);
    if (!token) return packet.toString();
    this.occupantsUnread = token.occupants;
    client.config.traffic.bytesRead += packet.length - Buffer.byteLength(token.text);
    return token.text;
  }
}
