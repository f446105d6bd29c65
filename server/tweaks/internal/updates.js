/** Room updates: who is told of a change, and how. */
import { changesIn, roomDataOf } from './changes.js';
import { audienceOf, ignore, isWatched, outboxOf } from './state.js';

/** @typedef {import('./state.js').Server} Server */
/** @typedef {import('./outbox.js').Outbox} Outbox */
/** @typedef {import('./outbox.js').Notice} Notice */
/** @typedef {import('./changes.js').Change} Change */
/** @typedef {{ roomData: object, notices: Notice[] }} News the same changes, as EasyRTC and as the tweaks hold them */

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

  /** @type {(id: string, outbox: Outbox, news: News) => void} */
  function tell(id, outbox, { roomData, notices }) {
    if (isSeenByApplication) {
      // What the listener lets through comes back to `takeUpdate`.
      connection.getApp().connection(id, (/** @type {unknown} */ error, /** @type {any} */ receiver) => {
        const message = { msgData: { roomData: { ...roomData } } };
        if (!error) server.pub.events.emit('emitEasyrtcCmd', receiver, 'roomData', message, null, ignore);
      });
    } else if (needsSending(server, outbox, notices)) {
      const msgData = { roomData: roomDataOf(notices.map(({ change }) => change)) };
      const message = { msgData, easyrtcid: id, msgType: 'roomData', serverTime: Date.now() };
      outbox.sendAlone(['easyrtcCmd', message, ignore]);
    }
  }

  /** @type {Map<string, [Outbox, News]>} one who shares several rooms with the sender gets one update for them all */
  const combined = new Map();
  for (const delta of deltas) {
    const audience = audienceOf(server, app, delta.roomName, sender);
    if (!audience) continue;
    const entry = delta.clientListDelta.updateClient?.[sender] ?? null;
    const notice = noticeOf(server, app, { roomName: audience.name, id: sender, entry });
    const news = { roomData: { [delta.roomName]: delta }, notices: [notice] };
    for (const client of audience.clients) {
      const id = client.easyrtcid;
      const outbox = id !== sender && outboxOf(server, client, delta.roomName);
      if (!outbox) continue;
      if (deltas.length === 1) tell(id, outbox, news);
      else combined.set(id, [outbox, combine(combined.get(id)?.[1], news)]);
    }
  }
  for (const [id, [outbox, news]] of combined) tell(id, outbox, news);
}

/** @type {(first: News | undefined, second: News) => News} */
const combine = (first, second) =>
  first
    ? { roomData: { ...first.roomData, ...second.roomData }, notices: [...first.notices, ...second.notices] }
    : second;

/**
 * Sends a command that reached a socket through the application's code, and takes it over if it is a room update.
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {any[]} args those of `socket.emit`
 */
export function takeUpdate(server, outbox, args) {
  const changes = outbox.app && (server.dedupes || server.updates === 'shared') && changesIn(args[1]);
  if (!changes) return void outbox.emit(...args);
  const notices = changes.map((/** @type {Change} */ change) => sharedNoticeOf(server, outbox.app, change));
  if (needsSending(server, outbox, notices)) outbox.sendAlone(args);
  // `dedupe` alone does not give up acks, and the receiver has been sent this very update.
  else if (server.updates === 'each' && typeof args[2] === 'function')
    process.nextTick(args[2], { msgType: 'ack' });
}

/**
 * @param {Server} server
 * @param {any} app its record
 * @param {Change} change
 * @returns {Notice}
 */
function noticeOf({ pub, tick, outboxes, dedupes }, app, { roomName, id, entry }) {
  // A copy, because the entry holds the client's live presence.
  const change = { roomName, id, entry: pub.util.deepCopy(entry) };
  const told = dedupes ? outboxes.get(app.connection[id])?.told : null;
  if (told && !told.has(roomName)) told.set(roomName, new Map());
  const repeats = told
    ? { json: JSON.stringify(entry), lastHeard: /** @type {any} */ (told.get(roomName)) }
    : null;
  return { change, time: tick(), after: new Map(), repeats };
}

/** @type {Map<string, Notice>} those of the loop that is running, by what they say */
const recent = new Map();

/**
 * Receivers to whom the application passes the same change share one notice, and so one encoding.
 * @param {Server} server
 * @param {any} app its record
 * @param {Change} change
 */
function sharedNoticeOf(server, app, change) {
  const json = JSON.stringify(change);
  let notice = recent.get(json);
  if (!notice) {
    if (recent.size === 0) queueMicrotask(() => recent.clear());
    recent.set(json, (notice = noticeOf(server, app, change)));
  }
  return notice;
}

/**
 * Drops what the receiver has heard already and, where updates are shared, passes the rest to its outbox.
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {Notice[]} notices
 * @returns {boolean} whether it is left to the caller to send them
 */
function needsSending({ updates, updateWindow }, outbox, notices) {
  let hasNews = false;
  for (const notice of notices) {
    if (isRepeat(outbox, notice)) continue;
    hasNews = true;
    if (updates === 'shared') outbox.hold(notice);
  }
  if (!hasNews || updates !== 'shared') return hasNews;
  if (updateWindow) updateWindow.add(outbox);
  else outbox.flush();
  return false;
}

/**
 * open-easyrtc announces a login when the client enters a room, and again after its token. The second is needless
 * only for a receiver that was sent the same entry, and no list since that could have overwritten it.
 * @param {Outbox} receiver
 * @param {Notice} notice
 */
function isRepeat(receiver, notice) {
  if (!notice.repeats) return false;
  const { json, lastHeard } = notice.repeats;
  const last = lastHeard.get(receiver);
  if (last && last.repeats?.json === json && last.time > receiver.listedAt) return true;
  lastHeard.set(receiver, notice);
  return false;
}
