import { randomUUID } from 'node:crypto';
import { channelOf } from './fan-out.js';
import { intercept } from './intercept.js';
import { now, ownRosterList } from './roster-list.js';

/**
 * Keeps each room's roster as ready-made JSON. EasyRTC builds, copies and encodes it afresh for each newcomer,
 * which is most of what a join costs once the updates are batched.
 * @param {import('../../lib/public.js').TweakContext} context
 * @returns {(change: import('./fan-out.js').Change) => void} must hear of every change
 */
export function shareRosters({ easyrtc, io }) {
  /** @type {Map<string, Map<string, { entry: object, json: string }>>} by channel, then by id */
  const rosters = new Map();
  /** @type {WeakMap<object, () => string>} lists that nobody has looked into */
  const unread = new WeakMap();
  const placeholder = randomUUID();

  /** @type {import('./roster-list.js').ListBuilder} */
  function list(connection, room) {
    const roster = rosters.get(channelOf(connection, room.getRoomName()));
    const ids = now(room.getConnections);
    // The application may have moved someone without an event.
    if (!roster || roster.size !== ids.length || !ids.every((/** @type {string} */ id) => roster.has(id)))
      return null;
    const toJson = () => `{${Array.from(roster.values(), ({ json }) => json).join()}}`;
    const lazy = {
      /** @returns {unknown} */
      get clientList() {
        return (lazy.clientList = JSON.parse(toJson()));
      },
      set clientList(value) {
        unread.delete(lazy);
        Object.defineProperty(lazy, 'clientList', { value, writable: true });
      },
    };
    unread.set(lazy, toJson);
    return lazy;
  }
  ownRosterList(easyrtc, list, { givesWay: true });

  /**
   * Lets Socket.IO encode a reply with placeholders, and swaps the rosters in as it is written.
   * @param {any} transport the client's Engine.IO socket
   * @param {Function} reply
   */
  const splicing = (transport, reply) => (/** @type {any} */ message) => {
    const lists = Object.values(message?.msgData?.roomData ?? {}).filter((each) => unread.has(each));
    const texts = lists.map((each) => unread.get(each)?.());
    for (const each of lists) each.clientList = placeholder;
    const { write } = transport;
    transport.write = (/** @type {string} */ data, /** @type {unknown[]} */ ...rest) =>
      write.call(
        transport,
        data.replaceAll(`"${placeholder}"`, () => String(texts.shift())),
        ...rest,
      );
    try {
      reply(message);
    } finally {
      transport.write = write;
    }
  };
  if (encodesAsJson(io)) {
    intercept(easyrtc, 'emitReturnToken', (proceed, connection, reply, next) =>
      proceed(connection, splicing(connection.socket.conn, reply), next),
    );
    intercept(easyrtc, 'msgTypeRoomJoin', (proceed, connection, rooms, reply, next) =>
      proceed(connection, rooms, splicing(connection.socket.conn, reply), next),
    );
  }

  return ({ channel, id, entry, hasFields }) => {
    const roster = rosters.get(channel) ?? new Map();
    rosters.set(channel, roster);
    if (entry) {
      const whole = hasFields ? entry : { ...roster.get(id)?.entry, ...entry };
      roster.set(id, { entry: whole, json: `${JSON.stringify(id)}:${JSON.stringify(whole)}` });
    } else {
      roster.delete(id);
      if (roster.size === 0) rosters.delete(channel);
    }
  };
}

/** @param {any} io Socket.IO 4 returns the encoded packets, and 2 passes them to a callback */
function encodesAsJson(io) {
  /** @type {unknown[] | undefined} */
  let passed;
  const returned = io.encoder.encode(
    { type: 3, id: 0, nsp: '/', data: [] },
    (/** @type {unknown[]} */ packets) => (passed = packets),
  );
  return (passed ?? returned)?.[0] === '30[]';
}
