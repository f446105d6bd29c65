/**
 * The rosters that a newcomer is sent. EasyRTC builds, copies and encodes one afresh for each, which is most of
 * what a join costs once the updates are batched.
 */
import { randomUUID } from 'node:crypto';
import { encodesAsJson, holdsBinary } from './frames.js';
import { audienceOf } from './state.js';

/**
 * @typedef {object} Kept a client's entry in one room
 * @property {any} entry as EasyRTC builds it: its presence is the live one, and the rest is of that moment
 * @property {unknown} username
 * @property {unknown} apiField
 * @property {{ text: string, show: unknown, status: unknown, type: unknown } | null} encoded and with what presence
 */

/** Where a membership record holds its kept entry. A weak map is too slow for every member at every login. */
const KEPT = Symbol('kept entry');
/** Where a room in a reply holds the entries of a list that nobody has looked into. */
const UNREAD = Symbol('unread list');
/** @type {{ texts: string[], joined: string } | null} the last list that was encoded */
let last = null;
const PLACEHOLDER = randomUUID();
const MARKS = new RegExp(`"${PLACEHOLDER}(\\d+)"`);

/**
 * @param {import('./state.js').Server} server
 * @param {any} connection
 * @param {import('./outbox.js').Outbox} outbox
 */
export function buildLists(server, connection, outbox) {
  const app = server.apps[connection.getAppName()];
  const id = connection.getEasyrtcid();
  /** @type {(status: unknown, wanted: any, callback: Function) => void} */
  connection.generateRoomClientList = (status, wanted, callback) => {
    if (outbox.isAwaitingToken && server.updates === 'shared') outbox.noteRosterBuilt();
    /** @type {Record<string, object>} */
    const roomData = {};
    const self = app.connection[id];
    for (const roomName of Object.keys(self?.room ?? {})) {
      if (wanted && typeof wanted === 'object' && !wanted[roomName]) continue;
      const clients = (!server.listsOnlySelf && audienceOf(server, app, roomName, id)?.clients) || [self];
      const entries = clients
        .filter((/** @type {any} */ client) => client.room[roomName])
        .map((client) => keep(client, roomName));
      /** @type {Record<string, unknown>} */
      const room = { roomName, roomStatus: typeof status === 'string' ? status : 'join' };
      if (server.cachesLists)
        Object.defineProperties(room, {
          clientList: LAZY_LIST,
          [UNREAD]: { value: entries, writable: true },
        });
      else room.clientList = listOf(entries);
      connection.getApp().room(roomName, (/** @type {unknown} */ _, /** @type {any} */ roomObject) =>
        roomObject?.getFields(true, (/** @type {unknown} */ _, /** @type {object} */ field) => {
          if (Object.keys(field).length > 0) room.field = field;
        }),
      );
      roomData[roomName] = room;
    }
    callback(null, roomData);
  };
}

/**
 * The application may change a client and tell nobody, so a kept entry is checked each time it is used.
 * @param {any} client its record
 * @param {string} roomName
 * @returns {Kept}
 */
function keep({ easyrtcid, room, presence, username }, roomName) {
  const membership = room[roomName];
  const { enteredOn, apiField } = membership;
  /** @type {Kept | undefined} */
  const kept = membership[KEPT];
  if (kept && kept.username === username && kept.apiField === apiField) return kept;
  /** @type {Record<string, unknown>} */
  const entry = { easyrtcid, roomJoinTime: enteredOn, presence };
  if (Object.keys(apiField ?? {}).length > 0) entry.apiField = apiField;
  if (username) entry.username = username;
  return (membership[KEPT] = { entry, username, apiField, encoded: null });
}

/** @param {Kept[]} entries */
const listOf = (entries) => Object.fromEntries(entries.map(({ entry }) => [entry.easyrtcid, { ...entry }]));

/** A `clientList` that is built only if someone looks at it. */
const LAZY_LIST = {
  enumerable: true,
  configurable: true,
  /** @this {any} */
  get() {
    return (this.clientList = listOf(this[UNREAD]));
  },
  /** @this {any} @param {unknown} value */
  set(value) {
    this[UNREAD] = null;
    Object.defineProperty(this, 'clientList', { value, writable: true });
  },
};

/**
 * @param {Kept} kept
 * @returns {string} empty for an entry that JSON cannot carry
 */
function encodeEntry(kept) {
  const { entry, encoded } = kept;
  const { show, status, type } = entry.presence;
  if (encoded && encoded.show === show && encoded.status === status && encoded.type === type)
    return encoded.text;
  const text = holdsBinary(entry) ? '' : `${JSON.stringify(entry.easyrtcid)}:${JSON.stringify(entry)}`;
  kept.encoded = { text, show, status, type };
  return text;
}

/**
 * A room's list mostly grows at its end, so the last one is reused where it can be.
 * @param {Kept[]} entries
 * @returns {string | null} null if JSON cannot carry an entry
 */
function encodeList(entries) {
  const texts = entries.map(encodeEntry);
  const hasGrown = last?.texts.every((text, at) => text === texts[at]);
  const pieces = last && hasGrown ? [last.joined, ...texts.slice(last.texts.length)] : texts;
  if (pieces.includes('')) return null;
  last = { texts, joined: pieces.join() };
  return `{${last.joined}}`;
}

/**
 * Lets Socket.IO encode a reply with placeholders for its unread lists, which are swapped in as it is written.
 * @param {import('./outbox.js').Outbox} outbox
 * @param {any} reply
 */
export function spliceLists(outbox, reply) {
  const rooms = Object.entries(reply.msgData.roomData);
  if (!rooms.some(([, room]) => room?.[UNREAD]) || !encodesAsJson(outbox.socket)) return reply;
  /** @type {string[]} */
  const lists = [];
  const marked = rooms.map(([name, room]) => {
    const entries = room?.[UNREAD];
    const json = entries && encodeList(entries);
    if (!json) return [name, room];
    const mark = `${PLACEHOLDER}${lists.push(json) - 1}`;
    return [
      name,
      Object.fromEntries(Object.keys(room).map((key) => [key, key === 'clientList' ? mark : room[key]])),
    ];
  });
  outbox.rewrite = (text) =>
    text.split(MARKS).reduce((whole, piece, at) => whole + (at % 2 ? lists[Number(piece)] : piece));
  return { ...reply, msgData: { ...reply.msgData, roomData: Object.fromEntries(marked) } };
}
