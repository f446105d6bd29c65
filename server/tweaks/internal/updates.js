/** Room updates: who is told of a change, and how. */
import { changesIn, roomDataOf } from './changes.js';
import { audienceOf, ignore, isWatched, outboxOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */
/** @typedef {import('./outbox.js').Outbox} Outbox */
/** @typedef {import('./outbox.js').Notice} Notice */
/** @typedef {import('./changes.js').Change} Change */

/** @param {Server} server */
export const changesUpdates = (server) =>
  server.dedupes || server.updates !== 'each' || server.partSize !== null;

/**
 * Replaces the loop with which a connection tells all its rooms of itself. EasyRTC calls back first here.
 * @param {Server} server
 * @param {any} connection
 */
export function announceConnection(server, connection) {
  connection.emitRoomDataDelta = (/** @type {boolean} */ isLeaving, /** @type {unknown} */ callback) =>
    connection.generateRoomDataDelta(isLeaving, (/** @type {unknown} */ _, /** @type {any} */ deltas) => {
      if (typeof callback === 'function') callback(null, deltas);
      announce(server, connection, Object.values(deltas ?? {}));
    });
}

/**
 * Replaces the loop with which a connection tells one room of itself.
 * @param {Server} server
 * @param {any} membership
 */
export function announceMembership(server, membership) {
  membership.emitRoomDataDelta = (/** @type {boolean} */ isLeaving, /** @type {unknown} */ callback) =>
    membership.generateRoomDataDelta(isLeaving, (/** @type {unknown} */ error, /** @type {any} */ delta) => {
      if (!error) announce(server, membership.getConnection(), [delta]);
      if (typeof callback === 'function') callback(error, delta);
    });
}

/**
 * @param {Server} server
 * @param {any} connection
 * @param {any[]} deltas one for each room
 */
function announce(server, connection, deltas) {
  if (server.updates === 'none') return;
  const app = server.apps[connection.getAppName()];
  const sender = connection.getEasyrtcid();
  const isSeenByApplication = isWatched(server, 'emitEasyrtcCmd');
  const told = isSeenByApplication ? null : toldOf(server, app, sender);
  const isShared = server.updates === 'shared' && !isSeenByApplication;

  /** @type {Map<Outbox, { id: string, deltas: any[], changes: Change[] }>} one update covers all shared rooms */
  const unshared = new Map();
  for (const delta of deltas) {
    const audience = audienceOf(server, app, delta.roomName, sender);
    if (!audience) continue;
    const entry = delta.clientListDelta.updateClient?.[sender] ?? null;
    const notice = noticeOf(server, { roomName: audience.name, id: sender, entry });
    const saidAt = told?.noteForAll(notice) ?? 0;
    for (const client of audience.clients) {
      if (saidAt > 0 && saidAt > (server.outboxes.get(client)?.staleAt ?? 0)) continue;
      const outbox = client.easyrtcid !== sender && outboxOf(server, client, delta.roomName);
      if (!outbox) continue;
      if (isShared) share(server, outbox, notice);
      else {
        const news = unshared.get(outbox) ?? { id: client.easyrtcid, deltas: [], changes: [] };
        unshared.set(outbox, {
          id: news.id,
          deltas: [...news.deltas, delta],
          changes: [...news.changes, notice.change],
        });
      }
    }
  }

  for (const [outbox, { id, deltas, changes }] of unshared) {
    if (isSeenByApplication) {
      // What the listener lets through comes back to `takeUpdate`.
      const msgData = { roomData: Object.fromEntries(deltas.map((delta) => [delta.roomName, delta])) };
      connection.getApp().connection(id, (/** @type {unknown} */ error, /** @type {any} */ receiver) => {
        if (!error) server.pub.events.emit('emitEasyrtcCmd', receiver, 'roomData', { msgData }, null, ignore);
      });
    } else {
      const msgData = { roomData: roomDataOf(changes) };
      outbox.sendAlone([
        'easyrtcCmd',
        { msgData, easyrtcid: id, msgType: 'roomData', serverTime: Date.now() },
        ignore,
      ]);
    }
  }
}

/**
 * Sends a command that reached a socket through the application's code, and takes it over if it is a room update.
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {any[]} args those of `socket.emit`
 */
export function takeUpdate(server, outbox, args) {
  const changes = outbox.app && (server.dedupes || server.updates === 'shared') ? changesIn(args[1]) : null;
  if (!changes) return void outbox.emit(...args);
  const news = changes
    .map((change) => sharedNoticeOf(server, change))
    .filter(({ notice: { change }, json }) => {
      const saidAt = toldOf(server, outbox.app, change.id)?.noteFor(outbox, change.roomName, {
        json,
        time: server.tick(),
      });
      return !saidAt || saidAt < outbox.staleAt;
    });
  if (server.updates === 'shared') for (const { notice } of news) share(server, outbox, notice);
  else if (news.length > 0) outbox.sendAlone(args);
  // `dedupe` alone does not give up acks, and the receiver has been sent this very update.
  else if (typeof args[2] === 'function') process.nextTick(args[2], { msgType: 'ack' });
}

/** @type {(server: Server, app: any, id: string) => import('./repeats.js').Told | null | undefined} */
const toldOf = ({ dedupes, outboxes }, app, id) => (dedupes ? outboxes.get(app.connection[id])?.told : null);

/**
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {Notice} notice
 */
function share({ updateWindow }, outbox, notice) {
  outbox.hold(notice);
  if (updateWindow) updateWindow.add(outbox);
  else outbox.flush();
}

/**
 * @param {Server} server
 * @param {Change} change
 * @returns {Notice}
 */
function noticeOf({ pub, tick }, { roomName, id, entry }) {
  // A copy, because the entry holds the client's live presence.
  return { change: { roomName, id, entry: pub.util.deepCopy(entry) }, time: tick(), after: new Map() };
}

/** @type {Map<string, { notice: Notice, json: string }>} those of the loop that is running, by what they say */
const recent = new Map();

/**
 * Receivers to whom the application passes the same change share one notice, and so one encoding.
 * @param {Server} server
 * @param {Change} change
 */
function sharedNoticeOf(server, change) {
  const json = JSON.stringify(change);
  let shared = recent.get(json);
  if (!shared) {
    if (recent.size === 0) queueMicrotask(() => recent.clear());
    recent.set(json, (shared = { notice: noticeOf(server, change), json }));
  }
  return shared;
}
