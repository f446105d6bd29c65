import { intercept } from '../hooks/intercept.js';
import { now } from '../hooks/roster-list.js';

const describe = (/** @type {any} */ connection) =>
  JSON.stringify(now(connection.generateRoomDataDelta, false));

/**
 * open-easyrtc announces a login when the client enters its room, and again after the token. This drops the
 * second announcement, unless an `authenticated` listener has changed what it would say.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function dedupe({ easyrtc }) {
  /** @type {WeakMap<object, () => void>} by socket */
  const restorers = new WeakMap();

  intercept(easyrtc, 'authenticated', (proceed, connection, next) => {
    const announced = describe(connection);
    const { emitRoomDataDelta } = connection;
    restorers.set(connection.socket, () => (connection.emitRoomDataDelta = emitRoomDataDelta));
    connection.emitRoomDataDelta = (/** @type {boolean} */ isLeaving, /** @type {Function} */ callback) => {
      if (isLeaving || describe(connection) !== announced) emitRoomDataDelta(isLeaving, callback);
      else connection.generateRoomDataDelta(false, callback ?? (() => {}));
    };
    proceed(connection, next);
  });

  intercept(easyrtc, 'easyrtcAuth', (proceed, socket, id, message, reply, done) => {
    proceed(socket, id, message, reply, (/** @type {unknown[]} */ ...outcome) => {
      restorers.get(socket)?.();
      restorers.delete(socket);
      done(...outcome);
    });
  });
}
