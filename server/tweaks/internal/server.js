/** Hooks an EasyRTC server, once for all the tweaks on it. */
import { hookEvents, watchResult } from './intercept.js';
import { Line } from './line.js';
import { buildLists, spliceLists } from './lists.js';
import { routeRoomMessages } from './messages.js';
import { Outbox } from './outbox.js';
import { addressToPart, nameParts, seatOnJoin, unseatOnLeave } from './parts.js';
import { Told } from './repeats.js';
import { followMembers } from './state.js';
import { announceConnection, announceMembership, changesUpdates, takeUpdate } from './updates.js';
import { findEasyrtc } from './versions.js';

/** @typedef {import('./state.js').Server} Server */

/** Global, so that two copies of this package find each other's hooks and do not stack them. */
const SERVER = Symbol.for('signalbench-tweaks.server');

const EVENTS = ['easyrtcCmd', 'easyrtcMsg'];

/** @type {WeakMap<object, Line>} by Engine.IO connection, which may outlive a socket */
const lines = new WeakMap();

/**
 * @param {any} easyrtc
 * @returns {Server}
 */
export function hookServer(easyrtc) {
  if (easyrtc?.events?.[SERVER]) return easyrtc.events[SERVER];
  const { pub, async } = findEasyrtc(easyrtc);
  if (pub.getConnectionCountSync() > 0)
    throw new Error('clients have logged in already; call it before easyrtc.listen');
  let time = 0;
  /** @type {Server} */
  const server = {
    pub,
    async,
    apps: pub._getPrivateObj().app,
    hooks: hookEvents(pub.events),
    tick: () => ++time,
    outboxes: new WeakMap(),
    // Objects that EasyRTC handed out before now are not hooked.
    members: Object.keys(pub._getPrivateObj().app).length === 0 ? new WeakMap() : null,
    fanOutOwner: null,
    updates: 'each',
    updateWindow: null,
    dedupes: false,
    cachesLists: false,
    listsOnlySelf: false,
    partSize: null,
    seatings: new WeakMap(),
    relays: false,
    lineRules: { window: null, backlogBytes: Infinity },
  };
  pub.events[SERVER] = server;

  // EasyRTC makes a new object each time a connection is looked up, and every one of them comes from here.
  watchResult(pub, 'app', (app) => watchResult(app, 'connection', (each) => hookConnection(server, each)));
  server.hooks.before('connection', (proceed, socket, ...rest) => {
    hookSocket(server, socket);
    proceed(socket, ...rest);
  });
  followLogins(server);
  routeRoomMessages(server);
  return server;
}

/**
 * @param {Server} server
 * @param {any} connection
 */
function hookConnection(server, connection) {
  const app = server.apps[connection.getAppName()];
  const record = app.connection[connection.getEasyrtcid()];
  const outbox = server.outboxes.get(record) ?? hookSocket(server, connection.socket);
  if (!server.outboxes.has(record)) {
    server.outboxes.set(record, outbox);
    // A record can outlive its socket. It must not keep that alive, nor pass to a recovered one with the same id.
    connection.socket.once('disconnect', () => server.outboxes.set(record, null));
  }
  outbox.app = app;

  if (server.partSize) seatOnJoin(server, connection, outbox);
  else followMembers(server, connection);
  if (server.partSize || server.listsOnlySelf || server.updates === 'shared')
    buildLists(server, connection, outbox);
  if (!changesUpdates(server)) return;
  announceConnection(server, connection);
  watchResult(connection, 'joinRoom', () => (outbox.staleAt = server.tick()));
  watchResult(connection, 'room', (membership) => {
    announceMembership(server, membership);
    if (server.partSize) unseatOnLeave(server, membership);
  });
}

/**
 * Hooks a socket beneath all of EasyRTC's listeners, where what they have decided to send is final.
 * @param {Server} server
 * @param {any} socket
 * @returns {Outbox}
 */
function hookSocket(server, socket) {
  const known = server.outboxes.get(socket);
  if (known) return known;
  const warn = () =>
    server.pub.util.logWarning(
      `The tweak relay disconnected the socket ${socket.id}, which fell too far behind`,
    );
  const line = lines.get(socket.conn) ?? new Line(socket.conn, server.lineRules, warn);
  lines.set(socket.conn, line);
  if (server.relays || server.updates === 'shared') bypassAdapter(socket);
  const outbox = new Outbox(socket, line, server.tick);
  server.outboxes.set(socket, outbox);

  socket.emit = (/** @type {any[]} */ ...args) => {
    const [event, message] = args;
    // Socket.IO 1 and 2 broadcast through this method too.
    const isForOthers = socket._rooms?.length > 0 || socket.flags?.broadcast;
    if (isForOthers || !EVENTS.includes(event)) return outbox.emit(...args);
    if (server.partSize && message)
      args[1] = event === 'easyrtcCmd' ? nameParts(outbox, message) : addressToPart(server, outbox, message);
    if (event === 'easyrtcCmd') takeUpdate(server, outbox, args);
    else if (args[1] || !message) line.gather(() => outbox.emit(...args));
    // Modifiers such as `volatile` must not pass to the next event when this one was held or dropped.
    socket.flags = {};
    return true;
  };

  const { ack } = socket;
  socket.ack = (/** @type {number} */ id) => {
    const reply = ack.call(socket, id);
    return (/** @type {any[]} */ ...args) => {
      try {
        const rooms = Object.values(args[0]?.msgData?.roomData ?? {});
        outbox.mayOvertake = rooms.every((room) => room?.roomStatus === 'update' && !('clientList' in room));
        if (rooms.length > 0) args[0] = nameParts(outbox, spliceLists(outbox, args[0]));
        reply(...args);
      } finally {
        outbox.rewrite = null;
        outbox.mayOvertake = false;
      }
    };
  };
  return outbox;
}

/**
 * With recovery, Socket.IO sends each event through its adapter, which may go to Redis and back first. A shared write
 * would overtake it, so EasyRTC's events stay in this process, where their receiver is.
 * @param {any} socket
 */
function bypassAdapter(socket) {
  if (!socket.server.opts?.connectionStateRecovery) return;
  const emit = socket.emit.bind(socket);
  socket.emit = (/** @type {any[]} */ ...args) => {
    if (EVENTS.includes(args[0])) socket.flags.local = true;
    return emit(...args);
  };
}

/** @param {Server} server */
function followLogins(server) {
  server.hooks.before('easyrtcAuth', (proceed, socket, id, message, reply, done) => {
    if (typeof reply !== 'function') return proceed(socket, id, message, reply, done);
    const outbox = hookSocket(server, socket);
    outbox.isAwaitingToken = true;
    outbox.told = new Told();
    const sendToken = (/** @type {unknown[]} */ ...args) => outbox.sendToken(() => reply(...args));
    proceed(socket, id, message, sendToken, (/** @type {unknown[]} */ ...outcome) => {
      // The second announcement comes just after this callback.
      process.nextTick(() => (outbox.told = null));
      done(...outcome);
    });
  });
}
