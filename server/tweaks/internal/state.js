/**
 * What the tweaks on one server share. Each tweak only sets some of it, so they combine in any order. Who is in
 * which room is never copied here: it is read from EasyRTC's own records, whoever changed them and however.
 * @typedef {object} Server
 * @property {any} pub EasyRTC's public object
 * @property {any} apps EasyRTC's private records, by application
 * @property {any} async the copy of that library which EasyRTC uses
 * @property {import('./intercept.js').Hooks} hooks
 * @property {() => number} tick a counter that orders changes and lists
 * @property {WeakMap<object, import('./outbox.js').Outbox | null>} outboxes by socket, and by connection record
 * @property {string | null} fanOutOwner the tweak that decides how updates are sent
 * @property {'each' | 'shared' | 'none'} updates encoded for each receiver, encoded once, or not sent
 * @property {import('./line.js').Window | null} updateWindow
 * @property {boolean} dedupes
 * @property {boolean} cachesLists
 * @property {boolean} listsOnlySelf
 * @property {number | null} partSize
 * @property {WeakMap<object, import('./seating.js').Seating>} seatings by room record
 * @property {boolean} relays
 * @property {import('./line.js').LineRules} lineRules
 */

/**
 * Those who hear from one client in one room, itself included, and what they call the room.
 * @param {Server} server
 * @param {any} app its record
 * @param {string} roomName
 * @param {string} id
 * @returns {{ name: string, ids: Iterable<string> } | undefined} nothing for a client in no part of a split room
 */
export function audienceOf(server, app, roomName, id) {
  const room = app.room[roomName];
  if (server.partSize) return server.seatings.get(room)?.partOf(id);
  return { name: roomName, ids: Object.keys(room?.clientList ?? {}) };
}

/**
 * A client's outbox, as long as the very socket that logged in is connected.
 * @param {Server} server
 * @param {any} app its record
 * @param {string} id
 */
export function outboxOf(server, app, id) {
  const outbox = server.outboxes.get(app.connection[id]);
  return outbox?.socket.connected ? outbox : undefined;
}

/**
 * Whether the application looks at each message that an event sends, in a listener of its own or in the log.
 * @param {Server} server
 * @param {'emitEasyrtcCmd' | 'emitEasyrtcMsg'} event
 * @returns {boolean}
 */
export function isWatched({ hooks, pub }, event) {
  return !hooks.isDefault(event) || pub.getOption('logMessagesEnable');
}

export const ignore = () => {};
