/** Messages that one client sends to a room. */
import { encode } from './frames.js';
import { audienceOf, isWatched, outboxOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */

/**
 * EasyRTC's own listener still checks each message and answers its sender. It is handed a connection whose room
 * lists only those who have yet to be sent the message: the sender's part, or nobody once it has been relayed.
 * @param {Server} server
 */
export function routeRoomMessages(server) {
  server.hooks.beforeDefault('easyrtcMsg', (proceed, connection, message, reply, next) => {
    const isForRoom = message?.targetRoom && message.targetEasyrtcid === undefined;
    if (!isForRoom || !(server.relays || server.partSize)) return proceed(connection, message, reply, next);
    const app = connection.getApp();
    /** @type {(name: string, callback: Function) => void} */
    const room = (name, callback) =>
      app.room(name, (/** @type {unknown} */ error, /** @type {any} */ whole) => {
        if (error) return callback(error);
        const getConnections = (/** @type {Function} */ answer) =>
          app.isRoomSync(name)
            ? route(server, connection, message, whole, answer)
            : whole.getConnections(answer);
        callback(null, { ...whole, getConnections });
      });
    const appView = { ...app, room };
    // The sender's ack waits for the window too, which saves a write for every message.
    const line = server.outboxes.get(connection.socket)?.line;
    const replyLater =
      line &&
      typeof reply === 'function' &&
      ((/** @type {unknown} */ answer) => line.gather(() => reply(answer)));
    proceed({ ...connection, getApp: () => appView }, message, replyLater || reply, next);
  });
}

/**
 * @param {Server} server
 * @param {any} connection the sender's
 * @param {any} message
 * @param {any} room
 * @param {Function} answer takes those whom EasyRTC should send the message to
 */
function route(server, connection, { msgType, msgData, targetGroup }, room, answer) {
  const app = server.apps[connection.getAppName()];
  const senderEasyrtcid = connection.getEasyrtcid();
  const audience = audienceOf(server, app, room.getRoomName(), senderEasyrtcid);
  if (!audience) return room.getConnections(answer);
  if (!server.relays || targetGroup || isWatched(server, 'emitEasyrtcMsg'))
    return answer(null, [...audience.ids]);

  const outgoing = { senderEasyrtcid, targetRoom: audience.name, msgType, msgData, serverTime: Date.now() };
  let encoded;
  for (const id of audience.ids) {
    const outbox = id === senderEasyrtcid ? undefined : outboxOf(server, app, id);
    outbox?.send((encoded ??= encode(outbox.socket, 'easyrtcMsg', outgoing)));
  }
  answer(null, []);
}

/**
 * easyrtc takes a turn of the event loop for each step, and more steps for a message than for an offer, so one
 * overtakes the other. This runs all the steps of each before the next begins, as open-easyrtc does.
 * @param {Server} server
 */
export function keepOrder({ hooks, async }) {
  let isInOrder = false;
  async.waterfall([(/** @type {Function} */ next) => next()], () => (isInOrder = true));
  if (isInOrder) return;
  for (const event of ['easyrtcMsg', 'easyrtcCmd']) {
    hooks.beforeDefault(event, (proceed, ...args) => {
      const { setImmediate } = async;
      const steps = [() => proceed(...args)];
      async.setImmediate = (/** @type {() => void} */ step) => steps.push(step);
      try {
        for (const step of steps) step();
      } finally {
        async.setImmediate = setImmediate;
      }
    });
  }
}
