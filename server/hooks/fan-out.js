import { patchConnections } from './intercept.js';

/**
 * @typedef {object} Change one client's entry in one room was set or removed
 * @property {any} socket the client's
 * @property {string} id
 * @property {string} roomName
 * @property {string} channel the name of a Socket.IO room that stands for this application's room
 * @property {any} entry its roster entry, or null when it left
 * @property {boolean} hasFields false when the entry leaves out the client's fields though it may have some
 */

/** @type {WeakMap<object, string>} */
const owners = new WeakMap();

/**
 * Replaces EasyRTC's loop over a room's members: `announce` gets each change once, and decides who hears of it.
 * @param {any} easyrtc
 * @param {string} owner the tweak's name
 * @param {(change: Change) => void} announce
 */
export function ownFanOut(easyrtc, owner, announce) {
  if (owners.has(easyrtc.events)) {
    throw new Error(
      `The tweaks ${owners.get(easyrtc.events)} and ${owner} both replace the room fan-out; use one`,
    );
  }
  owners.set(easyrtc.events, owner);

  patchConnections(easyrtc, (connection) => {
    const id = connection.getEasyrtcid();
    const announceDelta = (
      /** @type {any} */ { roomName, clientListDelta },
      /** @type {boolean} */ hasFields,
    ) => {
      const channel = channelOf(connection, roomName);
      const entry = clientListDelta.updateClient?.[id] ?? null;
      announce({ socket: connection.socket, id, roomName, channel, entry, hasFields });
    };
    replaceEmit(connection, (deltas) =>
      Object.values(deltas).forEach((delta) => announceDelta(delta, false)),
    );
    const { room } = connection;
    connection.room = (/** @type {string} */ name, /** @type {Function} */ callback) =>
      room(name, (/** @type {unknown} */ error, /** @type {any} */ membership) => {
        if (membership) replaceEmit(membership, (delta) => announceDelta(delta, true));
        callback(error, membership);
      });
  });
}

/**
 * @param {any} connection
 * @param {string} roomName
 */
export function channelOf(connection, roomName) {
  return `easyrtc/${connection.getAppName()}/${roomName}`;
}

/**
 * @param {any} subject a connection, or its membership of a room
 * @param {(delta: any) => void} emit
 */
function replaceEmit(subject, emit) {
  subject.emitRoomDataDelta = (/** @type {boolean} */ isLeaving, /** @type {Function} */ callback) =>
    subject.generateRoomDataDelta(isLeaving, (/** @type {unknown} */ error, /** @type {any} */ delta) => {
      if (!error) emit(delta);
      callback?.(error, delta);
    });
}

/**
 * Keeps the Socket.IO room in step with the EasyRTC one.
 * @param {Change} change
 */
export function trackMembership({ socket, channel, entry }) {
  if (!entry) socket.leave(channel);
  else if (socket.connected) socket.join(channel);
}

/**
 * Sends one room update, encoded once. It asks for no ack and names no recipient.
 * @param {any} audience a Socket.IO broadcast operator
 * @param {string} roomName
 * @param {Iterable<[string, any]>} entries by id, with null for a client that left
 */
export function sendDelta(audience, roomName, entries) {
  /** @type {Record<string, Record<string, unknown>>} */
  const clientListDelta = {};
  for (const [id, entry] of entries) {
    (clientListDelta[entry ? 'updateClient' : 'removeClient'] ??= {})[id] = entry ?? { easyrtcid: id };
  }
  const roomData = { [roomName]: { roomName, roomStatus: 'update', clientListDelta } };
  // `local`: EasyRTC's rooms belong to one process, whatever adapter Socket.IO has.
  audience.local.emit('easyrtcCmd', { msgData: { roomData }, msgType: 'roomData', serverTime: Date.now() });
}
