/** Counts EasyRTC's pushes by their first bytes, and decodes only what someone reads. */
import { UNNAMED } from '../../net/event-counts.js';
import { tell } from '../client.js';
import { cutRoster } from './token.js';

/** @typedef {import('../socket-io/shortcut.js').Shortcut} Shortcut */

const ROOM_UPDATE = Buffer.from('["easyrtcCmd",{"msgData":{"roomData":');
const MESSAGE = Buffer.from('["easyrtcMsg",{');
const [COMMAND_LETTER] = Buffer.from('C');
const LETTER_AT = '["easyrtc'.length;
const ACK = Buffer.from('[{"msgType":"ack"}]');
const LONG_TOKEN_BYTES = 2048;
const STAMP_KEY = '{"stamp":"';
const [BRACE, QUOTE, BACKSLASH] = Buffer.from('{"\\');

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
  /** @type {string[] | null} the kinds of message that someone reads whole */
  #kinds = null;
  /** @type {{ kind: string, mark: Buffer, listener: (stamp: string) => void } | null} `mark` leads up to the stamp */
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
    if (listener && !this.#stamps)
      this.#stamps = {
        kind,
        mark: Buffer.from(`"msgType":${JSON.stringify(kind)},"msgData":${STAMP_KEY}`),
        listener,
      };
    else if (!this.#kinds?.includes(kind)) (this.#kinds ??= []).push(kind);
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
    if (!isUpdate && this.#takeStamp(buffer, at + MESSAGE.length, end, isDeferred)) return;
    const [, message] = JSON.parse(buffer.toString('utf8', at, end));
    if (isDeferred) process.nextTick(() => this.#client.deliver(message));
    else this.#client.deliver(message);
  }

  /**
   * The first brace inside a message opens its data, with the kind just before it and the stamp just after.
   * A message that is laid out in any other way is decoded whole.
   * @param {Buffer} buffer
   * @param {number} at just inside the message
   * @param {number} end
   * @param {boolean} isDeferred
   */
  #takeStamp(buffer, at, end, isDeferred) {
    const stamps = this.#stamps;
    if (!stamps || this.#kinds?.includes(stamps.kind)) return false;
    let from = at;
    while (from < end && buffer[from] !== BRACE) from++;
    from += STAMP_KEY.length;
    if (from - stamps.mark.length < at || !startsWith(buffer, from - stamps.mark.length, end, stamps.mark))
      return false;
    let to = from;
    while (to < end && buffer[to] !== QUOTE && buffer[to] !== BACKSLASH) to++;
    if (to === end || buffer[to] !== QUOTE) return false;
    const stamp = buffer.toString('utf8', from, to);
    if (isDeferred) process.nextTick(tell, stamps.listener, stamp);
    else tell(stamps.listener, stamp);
    return true;
  }

  /** @type {Shortcut['textOf']} */
  textOf(packet) {
    const client = this.#client;
    const token =
      !client.isSocketShared && !this.readsUpdates && packet.length > LONG_TOKEN_BYTES && cutRoster(packet);
    if (!token) return packet.toString();
    this.occupantsUnread = token.occupants;
    const cutBytes = packet.length - Buffer.byteLength(token.text);
    client.config.traffic.bytesRead += cutBytes;
    client.config.traffic.events.add(UNNAMED.reply, cutBytes, 0);
    return token.text;
  }
}
