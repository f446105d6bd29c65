/**
 * The rosters that a newcomer is sent. EasyRTC builds, copies and encodes one afresh for each, which is most of
 * what a join costs once the updates are batched.
 */
import { randomUUID } from 'node:crypto';
import { encodesAsJson, holdsBinary } from './frames.js';
import { audienceOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */

/** @type {WeakMap<object, Record<string, any>>} by membership record: an entry as JSON, and what it was made of */
const encodedEntries = new WeakMap();
/** @type {WeakMap<object, { texts: string[], joined: string }>} by room record: the last list that was built */
const lastLists = new WeakMap();
/** @type {WeakMap<object, string>} by room in a reply: the JSON of a list that nobody has looked into */
const unread = new WeakMap();
const PLACEHOLDER = randomUUID();
const MARKS = new RegExp(`"${PLACEHOLDER}(\\d+)"`);

/**
 * @param {Server} server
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
    for (const [roomName, { toRoom }] of Object.entries(app.connection[id]?.room ?? {})) {
      if (wanted && typeof wanted === 'object' && !wanted[roomName]) continue;
      const ids = server.listsOnlySelf ? [id] : (audienceOf(server, app, roomName, id)?.ids ?? [id]);
      const clients = [...ids].map((each) => toRoom.clientList[each].toConnection);
      /** @type {Record<string, unknown>} */
      const room = { roomName, roomStatus: typeof status === 'string' ? status : 'join' };
      const texts = server.cachesLists && clients.map((client) => encodeEntry(client, roomName));
      const json = texts && joinEntries(toRoom, texts);
      if (json) listLazily(room, json);
      else
        room.clientList = Object.fromEntries(
          clients.map((each) => [each.easyrtcid, entryOf(each, roomName)]),
        );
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
 * @param {any} client its record
 * @param {string} roomName
 */
function entryOf({ easyrtcid, room, presence, username }, roomName) {
  const { enteredOn, apiField } = room[roomName];
  /** @type {Record<string, unknown>} */
  const entry = { easyrtcid, roomJoinTime: enteredOn, presence };
  if (Object.keys(apiField ?? {}).length > 0) entry.apiField = apiField;
  if (username) entry.username = username;
  return entry;
}

/**
 * The application may change a client and tell nobody, so a kept entry is checked each time it is used.
 * @param {any} client its record
 * @param {string} roomName
 * @returns {string} empty for an entry that JSON cannot carry
 */
function encodeEntry(client, roomName) {
  const { username } = client;
  const { show, status, type } = client.presence;
  const membership = client.room[roomName];
  const { apiField } = membership;
  const kept = encodedEntries.get(membership);
  if (
    kept &&
    kept.username === username &&
    kept.apiField === apiField &&
    kept.show === show &&
    kept.status === status &&
    kept.type === type
  )
    return kept.text;
  const entry = entryOf(client, roomName);
  const text = holdsBinary(entry) ? '' : `${JSON.stringify(client.easyrtcid)}:${JSON.stringify(entry)}`;
  encodedEntries.set(membership, { username, apiField, show, status, type, text });
  return text;
}

/**
 * A room's list mostly grows at its end, so the last one is reused where it can be.
 * @param {object} room its record
 * @param {string[]} texts
 * @returns {string | null} null if JSON cannot carry an entry
 */
function joinEntries(room, texts) {
  const last = lastLists.get(room);
  const hasGrown = last?.texts.every((text, at) => text === texts[at]);
  const pieces = last && hasGrown ? [last.joined, ...texts.slice(last.texts.length)] : texts;
  if (pieces.includes('')) return null;
  const joined = pieces.join();
  lastLists.set(room, { texts, joined });
  return `{${joined}}`;
}

/**
 * Gives the room a `clientList` that is decoded only if someone looks at it.
 * @param {object} room
 * @param {string} json
 */
function listLazily(room, json) {
  const settle = (/** @type {unknown} */ value) => {
    unread.delete(room);
    Reflect.defineProperty(room, 'clientList', { value, writable: true });
    return value;
  };
  unread.set(room, json);
  Object.defineProperty(room, 'clientList', {
    enumerable: true,
    configurable: true,
    get: () => settle(JSON.parse(json)),
    set: settle,
  });
}

/**
 * Lets Socket.IO encode a reply with placeholders for its unread lists, which are swapped in as it is written.
 * @param {import('./outbox.js').Outbox} outbox
 * @param {any} reply
 */
export function spliceLists(outbox, reply) {
  const rooms = Object.entries(reply?.msgData?.roomData ?? {});
  if (!rooms.some(([, room]) => unread.has(room)) || !encodesAsJson(outbox.socket)) return reply;
  /** @type {string[]} */
  const lists = [];
  const marked = rooms.map(([name, room]) => {
    const json = unread.get(room);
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
