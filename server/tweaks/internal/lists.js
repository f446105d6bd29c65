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
/** @type {WeakMap<object, string[]>} by room in a reply: the JSON of a list that nobody has looked into */
const unread = new WeakMap();
const PLACEHOLDER = randomUUID();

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
      const ids = server.listsOnlySelf ? [id] : [...(audienceOf(server, app, roomName, id)?.ids ?? [id])];
      const clients = ids.map((each) => toRoom.clientList[each].toConnection);
      /** @type {Record<string, unknown>} */
      const room = { roomName, roomStatus: typeof status === 'string' ? status : 'join' };
      const texts = server.cachesLists && clients.map((client) => encodeEntry(client, roomName));
      if (texts && !texts.includes('')) listLazily(room, texts);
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
 * Gives the room a `clientList` that is decoded only if someone looks at it.
 * @param {object} room
 * @param {string[]} texts
 */
function listLazily(room, texts) {
  const settle = (/** @type {unknown} */ value) => {
    unread.delete(room);
    Reflect.defineProperty(room, 'clientList', { value, writable: true });
    return value;
  };
  unread.set(room, texts);
  Object.defineProperty(room, 'clientList', {
    enumerable: true,
    configurable: true,
    get: () => settle(JSON.parse(`{${texts.join()}}`)),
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
  /** @type {string[][]} */
  const lists = [];
  const marked = rooms.map(([name, room]) => {
    const texts = unread.get(room);
    if (!texts) return [name, room];
    const mark = `${PLACEHOLDER}${lists.push(texts) - 1}`;
    return [
      name,
      Object.fromEntries(Object.keys(room).map((key) => [key, key === 'clientList' ? mark : room[key]])),
    ];
  });
  const marks = new RegExp(`"${PLACEHOLDER}(\\d+)"`, 'g');
  outbox.rewrite = (text) => text.replace(marks, (_, index) => `{${lists[index].join()}}`);
  return { ...reply, msgData: { ...reply.msgData, roomData: Object.fromEntries(marked) } };
}
