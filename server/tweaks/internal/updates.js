/** Room updates: who is told of a change, and how. */
import { changesIn, roomDataOf } from './changes.js';
import { audienceOf, ignore, isWatched, outboxOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */
/** @typedef {import('./outbox.js').Outbox} Outbox */
/** @typedef {import('./outbox.js').Notice} Notice */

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
  /** @type {Map<string, { deltas: any[], notices: Notice[] }>} by receiver */
  const news = new Map();
  for (const delta of deltas) {
    const audience = audienceOf(server, app, delta.roomName, sender);
    if (!audience) continue;
    const entry = delta.clientListDelta.updateClient?.[sender] ?? null;
    const notice = noticeOf(server, { roomName: audience.name, id: sender, entry });
    const alone = { deltas: [delta], notices: [notice] };
    for (const id of audience.ids) {
      const more = news.get(id);
      news.set(id, more ? { deltas: [...more.deltas, delta], notices: [...more.notices, notice] } : alone);
    }
  }
  news.delete(sender);

  const isSeenByApplication = isWatched(server, 'emitEasyrtcCmd');
  for (const [id, { deltas, notices }] of news) {
    const outbox = outboxOf(server, app, id);
    if (!outbox) continue;
    if (isSeenByApplication) {
      // What the listener lets through comes back to `takeUpdate`.
      const roomData = Object.fromEntries(deltas.map((delta) => [delta.roomName, delta]));
      connection.getApp().connection(id, (/** @type {unknown} */ error, /** @type {any} */ receiver) => {
        if (!error)
          server.pub.events.emit(
            'emitEasyrtcCmd',
            receiver,
            'roomData',
            { msgData: { roomData } },
            null,
            ignore,
          );
      });
    } else {
      deliver(server, outbox, notices, () => {
        const msgData = { roomData: roomDataOf(notices.map(({ change }) => change)) };
        outbox.emit(
          'easyrtcCmd',
          { msgData, easyrtcid: id, msgType: 'roomData', serverTime: Date.now() },
          ignore,
        );
      });
    }
  }
}

/**
 * Takes over a room update that reached a socket through the application's code.
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {any} message
 * @param {() => void} sendAsItIs
 */
export function takeUpdate(server, outbox, message, sendAsItIs) {
  const changes = outbox.app && (server.dedupes || server.updates === 'shared') && changesIn(message);
  if (!changes) return sendAsItIs();
  deliver(
    server,
    outbox,
    changes.map((/** @type {any} */ change) => sharedNoticeOf(server, change)),
    sendAsItIs,
  );
}

/**
 * @param {Server} server
 * @param {import('./changes.js').Change} change
 * @returns {Notice}
 */
function noticeOf({ pub, tick }, { roomName, id, entry }) {
  // A copy, because the entry holds the client's live presence.
  return { change: { roomName, id, entry: pub.util.deepCopy(entry) }, time: tick(), after: new Map() };
}

/** @type {Map<string, Notice>} those of the loop that is running, by what they say */
const recent = new Map();

/**
 * Receivers to whom the application passes the same change share one notice, and so one encoding.
 * @param {Server} server
 * @param {import('./changes.js').Change} change
 */
function sharedNoticeOf(server, change) {
  const json = JSON.stringify(change);
  let notice = recent.get(json);
  if (!notice) {
    if (recent.size === 0) queueMicrotask(() => recent.clear());
    recent.set(json, (notice = { ...noticeOf(server, change), json }));
  }
  return notice;
}

/**
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {Notice[]} notices
 * @param {() => void} sendAlone
 */
function deliver(server, outbox, notices, sendAlone) {
  let hasNews = false;
  for (const notice of notices) {
    if (server.dedupes && isRepeat(server, outbox, notice)) continue;
    hasNews = true;
    if (server.updates === 'shared') outbox.hold(notice);
  }
  if (!hasNews) return;
  if (server.updates !== 'shared') {
    // Under a binary parser any write may be a list, but this one is known not to be.
    const { listedAt } = outbox;
    sendAlone();
    outbox.listedAt = listedAt;
  } else if (server.updateWindow) server.updateWindow.add(outbox);
  else outbox.flush();
}

/**
 * open-easyrtc announces a login when the client enters a room, and again after its token. The second is needless
 * only for a receiver that was sent the same entry, and no list since that could have overwritten it.
 * @param {Server} server
 * @param {Outbox} receiver
 * @param {Notice} notice
 */
function isRepeat(server, receiver, notice) {
  const { id, roomName } = notice.change;
  const told = server.outboxes.get(receiver.app.connection[id])?.told;
  if (!told) return false;
  let inRoom = told.get(roomName);
  if (!inRoom) told.set(roomName, (inRoom = new Map()));
  notice.json ??= JSON.stringify(notice.change);
  const last = inRoom.get(receiver);
  if (last?.json === notice.json && last.time > receiver.listedAt) return true;
  inRoom.set(receiver, notice);
  return false;
}
