import { patchConnections } from './intercept.js';

/**
 * Gives a newcomer's list for one room, as the object to which `clientList` belongs, or null to leave it to EasyRTC.
 * @typedef {(connection: any, room: any, ownEntry: Record<string, unknown>) => object | null} ListBuilder
 */

/** @type {WeakMap<object, ListBuilder>} */
const builders = new WeakMap();

/**
 * Replaces the building of the rosters that a newcomer is sent.
 * @param {any} easyrtc
 * @param {ListBuilder} builder
 * @param {{ givesWay: boolean }} [rank] one that only saves work gives way to one that changes the list
 */
export function ownRosterList(easyrtc, builder, { givesWay } = { givesWay: false }) {
  const isFirst = !builders.has(easyrtc.events);
  if (isFirst || !givesWay) builders.set(easyrtc.events, builder);
  if (!isFirst) return;

  patchConnections(easyrtc, (connection) => {
    const { generateRoomClientList } = connection;
    /** @type {(roomStatus: string, wanted: Record<string, unknown> | null, callback: Function) => void} */
    connection.generateRoomClientList = (roomStatus, wanted, callback) => {
      /** @type {Record<string, object>} */
      const roomData = {};
      for (const { roomName, clientListDelta } of Object.values(
        now(connection.generateRoomDataDelta, false) ?? {},
      )) {
        if (wanted && !wanted[roomName]) continue;
        const room = now(connection.getApp().room, roomName);
        const list = builders.get(easyrtc.events)?.(connection, room, clientListDelta.updateClient);
        if (!list) return generateRoomClientList(roomStatus, wanted, callback);
        const field = now(room.getFields, true);
        roomData[roomName] = Object.assign(
          list,
          { roomName, roomStatus },
          Object.keys(field).length > 0 && { field },
        );
      }
      callback(null, roomData);
    };
  });
}

/**
 * The result of an EasyRTC method that takes a callback, and calls it at once.
 * @param {Function} method
 * @param {unknown[]} args
 * @returns {any}
 */
export function now(method, ...args) {
  let result;
  method(...args, (/** @type {unknown} */ _, /** @type {unknown} */ value) => (result = value));
  return result;
}
