import { patchConnections } from '../hooks/intercept.js';

/**
 * Builds no roster for a newcomer, who learns only of those who join or change later.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function noRoster({ easyrtc }) {
  patchConnections(easyrtc, (connection) => {
    /** @type {(roomStatus: string, wanted: Record<string, unknown> | null, callback: Function) => void} */
    connection.generateRoomClientList = (roomStatus, wanted, callback) =>
      connection.generateRoomDataDelta(false, (/** @type {unknown} */ _, deltas = {}) => {
        /** @type {Record<string, object>} */
        const roomData = {};
        for (const { roomName, clientListDelta } of Object.values(deltas)) {
          if (wanted && !wanted[roomName]) continue;
          roomData[roomName] = { roomName, roomStatus, clientList: clientListDelta.updateClient };
          connection.getApp().room(roomName, (/** @type {unknown} */ _, /** @type {any} */ room) =>
            room?.getFields(true, (/** @type {unknown} */ _, field = {}) => {
              if (Object.keys(field).length > 0) Object.assign(roomData[roomName], { field });
            }),
          );
        }
        callback(null, roomData);
      });
  });
}
