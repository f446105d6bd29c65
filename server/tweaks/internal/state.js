import { watchResult } from './intercept.js';

/**
 * What the tweaks on one server share. Each tweak only sets some of it, so they combine in any order. Who may hear
 * what is decided by EasyRTC's own records, whoever changed them and however.
 * @typedef {object} Server
 * @property {any} pub EasyRTC's public object
 * @property {any} apps EasyRTC's private records, by application
 * @property {any} async the copy of that library which EasyRTC uses
 * @property {import('./intercept.js').Hooks} hooks
 * @property {() => number} tick a counter that orders changes and lists
 * @property {WeakMap<object, import('./outbox.js').Outbox | null>} outboxes by socket, and by connection record
 * @property {WeakMap<object, any[]> | null} members by room record; null if a join could go unseen
 * @property {string | null} fanOutOwner the tweak that decides how updates are sent
 * @property {'each' | 'shared' | 'none'} updates encoded for each receiver, encoded once, or not sent
 * @property {import('./window.js').Window | null} updateWindow
 * @property {boolean} dedupes
 * @property {boolean} cachesLists
 * @property {boolean} listsOnlySelf
 * @property {number | null} partSize
 * @property {WeakMap<object, import('./seating.js').Seating>} seatings by room record
 * @property {boolean} relays
 * @property {import('./line.js').LineRules} lineRules
 */

/**
 * The records of those who hear from one client in one room, itself included, and what they call the room.
 * @param {Server} server
 * @param {any} app its record
 * @param {string} roomName
 * @param {string} id
 * @returns {{ name: string, clients: any[] } | undefined} nothing for a client in no part of a split room
 */
export function audienceOf(server, app, roomName, id) {
  const room = app.room[roomName];
  if (!room?.clientList) return undefined;
  if (server.partSize) {
    const part = server.seatings.get(room)?.partOf(id);
    return (
      part && {
        name: part.name,
        clients: [...part.ids].flatMap((each) => room.clientList[each]?.toConnection ?? []),
      }
    );
  }
  const clients =
    server.members?.get(room) ?? Object.values(room.clientList).flatMap((each) => each.toConnection ?? []);
  server.members?.set(room, clients);
  return { name: roomName, clients };
}

/**
 * Reading a large room's members costs more than telling them of a change, so the reading is kept: a join adds to
 * it, and a leave discards it.
 * @param {Server} server
 * @param {any} connection
 */
export function followMembers({ apps, members }, connection) {
  if (!members) return;
  const app = apps[connection.getAppName()];
  watchResult(connection, 'room', (membership) => {
    const room = app.room[membership.getRoomName()];
    const client = room?.clientList?.[connection.getEasyrtcid()]?.toConnection;
    const known = members.get(room);
    if (client && known && !known.includes(client)) known.push(client);
    const { leaveRoom } = membership;
    membership.leaveRoom = (/** @type {unknown} */ next) => {
      members.delete(app.room[membership.getRoomName()]);
      leaveRoom(next);
    };
  });
}

/**
 * A client's outbox, as long as EasyRTC has it in the room and the very socket that logged in is connected.
 * @param {Server} server
 * @param {any} client its record
 * @param {string} roomName
 */
export function outboxOf(server, client, roomName) {
  const outbox = server.outboxes.get(client);
  if (!outbox?.socket.connected || !client.room[roomName]) return undefined;
  return client.isAuthenticated || client.toApp.connection[client.easyrtcid] === client ? outbox : undefined;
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
