/** Messages that one client sends to a room. */
import { encode } from './frames.js';
import { watchResult } from './intercept.js';
import { audienceOf, isWatched, outboxOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */

/**
 * Takes room messages once the application's listener has passed them on. Whatever is not plainly in order is left
 * to EasyRTC's own listener, which decides and answers as it always does.
 * @param {Server} server
 */
export function routeRoomMessages(server) {
  server.hooks.beforeDefault('easyrtcMsg', (proceed, connection, message, reply, next) => {
    const isForRoom =
      message?.targetRoom && message.targetEasyrtcid === undefined && typeof reply === 'function';
    if (!isForRoom) return proceed(connection, message, reply, next);
    if (server.relays && relay(server, connection, message, reply)) return;
    proceed(server.partSize ? narrowToPart(server, connection) : connection, message, reply, next);
  });
}

/**
 * @param {Server} server
 * @param {any} connection the sender's
 * @param {any} message
 * @param {Function} reply
 * @returns {boolean} whether the message was sent and answered
 */
function relay(server, connection, message, reply) {
  if (message.targetGroup || isWatched(server, 'emitEasyrtcMsg')) return false;
  const { util } = server.pub;
  const { targetRoom, msgType, msgData } = message;
  let isAllowed = /** @type {boolean} */ (false);
  util.isValidIncomingMessage(
    'easyrtcMsg',
    message,
    connection.getApp(),
    (/** @type {unknown} */ _, /** @type {boolean} */ isValid) => {
      if (isValid)
        connection.isInRoom(
          targetRoom,
          (/** @type {unknown} */ _, /** @type {boolean} */ isIn) => (isAllowed = isIn),
        );
    },
  );
  const app = server.apps[connection.getAppName()];
  const senderEasyrtcid = connection.getEasyrtcid();
  const self = app.connection[senderEasyrtcid];
  const sender = isAllowed && outboxOf(server, self, targetRoom);
  const audience = sender && audienceOf(server, app, targetRoom, senderEasyrtcid);
  if (!sender || !audience) return false;

  const outgoing = { senderEasyrtcid, targetRoom: audience.name, msgType, msgData, serverTime: Date.now() };
  let encoded;
  for (const client of audience.clients) {
    if (client !== self)
      outboxOf(server, client, targetRoom)?.send((encoded ??= encode(sender.socket, 'easyrtcMsg', outgoing)));
  }
  // The ack waits for the window too, which saves a write for every message.
  sender.line.gather(() => util.sendSocketCallbackAck(senderEasyrtcid, reply, connection.getApp()));
  return true;
}

/**
 * A copy of the connection, for EasyRTC's listener alone, in whose rooms only its own part is listed.
 * @param {Server} server
 * @param {any} connection
 */
function narrowToPart(server, connection) {
  const app = { ...connection.getApp() };
  watchResult(app, 'room', (room) => {
    const part = audienceOf(
      server,
      server.apps[app.getAppName()],
      room.getRoomName(),
      connection.getEasyrtcid(),
    );
    if (part)
      room.getConnections = (/** @type {Function} */ callback) =>
        callback(
          null,
          part.clients.map(({ easyrtcid }) => easyrtcid),
        );
  });
  return { ...connection, getApp: () => app };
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
  /** @type {import('./intercept.js').Interceptor} */
  function runAtOnce(proceed, ...args) {
    const { setImmediate } = async;
    const steps = [() => proceed(...args)];
    async.setImmediate = (/** @type {() => void} */ step) => steps.push(step);
    try {
      for (const step of steps) step();
    } finally {
      async.setImmediate = setImmediate;
    }
  }
  for (const event of ['easyrtcMsg', 'easyrtcCmd']) {
    // The application may call a copy of the default listener that it took earlier, or call it after a wait.
    hooks.before(event, runAtOnce);
    hooks.beforeDefault(event, runAtOnce);
  }
}
