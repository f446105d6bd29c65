/**
 * Splitting rooms. To EasyRTC and the application a room stays whole, under its own name, so every guard, limit
 * and field applies as before. A part only narrows who hears whom, and its name exists only on the wire.
 */
import { watchResult } from './intercept.js';
import { Seating, stemOf } from './seating.js';

/** @typedef {import('./state.js').Server} Server */
/** @typedef {import('./outbox.js').Outbox} Outbox */

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === 'object' && value !== null;

/**
 * @param {Server} server
 * @param {any} connection
 * @param {Outbox} outbox
 */
export function seatOnJoin({ apps, seatings, partSize }, connection, outbox) {
  const id = connection.getEasyrtcid();
  watchResult(connection, 'joinRoom', (membership) => {
    const roomName = membership.getRoomName();
    const room = apps[connection.getAppName()].room[roomName];
    // EasyRTC reports success for a name such as `constructor`, and lets nobody in.
    if (!room.clientList?.[id]) return;
    const seating = seatings.get(room) ?? new Seating(roomName, Number(partSize));
    seatings.set(room, seating);
    outbox.roomNames.set(roomName, seating.seat(id, outbox.roomNames.get(roomName)).name);
  });
}

/**
 * @param {Server} server
 * @param {any} membership
 */
export function unseatOnLeave({ apps, seatings }, membership) {
  const { leaveRoom } = membership;
  membership.leaveRoom = (/** @type {unknown} */ next) => {
    const room = apps[membership.getAppName()].room[membership.getRoomName()];
    const id = membership.getConnection().getEasyrtcid();
    leaveRoom((/** @type {unknown} */ error) => {
      const seating = seatings.get(room);
      if (!room?.clientList?.[id]) seating?.release(id);
      if (seating?.isEmpty) seatings.delete(room);
      if (typeof next === 'function') next(error);
    });
  };
}

/**
 * Turns the names of a client's own parts back into those of their rooms, before any listener sees them.
 * @param {Server} server
 */
export function translateRequests({ hooks, outboxes }) {
  /** @type {(connection: any, name: unknown) => unknown} */
  function wholeName({ socket }, name) {
    for (const [whole, part] of outboxes.get(socket)?.roomNames ?? []) if (part === name) return whole;
    return name;
  }

  hooks.before('easyrtcMsg', (proceed, connection, message, ...rest) => {
    if (message?.targetRoom) message.targetRoom = wholeName(connection, message.targetRoom);
    proceed(connection, message, ...rest);
  });

  hooks.before('easyrtcCmd', (proceed, connection, message, ...rest) => {
    const { msgType, msgData } = message ?? {};
    if (msgType === 'setRoomApiField' && msgData?.setRoomApiField?.roomName)
      msgData.setRoomApiField.roomName = wholeName(connection, msgData.setRoomApiField.roomName);
    if ((msgType === 'roomJoin' || msgType === 'roomLeave') && isObject(msgData?.[msgType]))
      msgData[msgType] = renameRequests(msgData[msgType], (name) => wholeName(connection, name));
    proceed(connection, message, ...rest);
  });

  // A browser that logs in again asks for the parts that it was in, and sends back the status it was given there.
  hooks.before('easyrtcAuth', (proceed, socket, id, message, ...rest) => {
    const asked = message?.msgData?.roomJoin;
    if (isObject(asked)) {
      const byStem = new Map(Object.keys(asked).map((name) => [stemOf(name), name]));
      message.msgData.roomJoin = renameRequests(asked, (name) => {
        const stem = asked[name]?.roomStatus === 'join' && /^(.+)\.\d+$/.exec(name)?.[1];
        if (!stem) return name;
        const whole = byStem.get(stem) ?? stem;
        outboxes.get(socket)?.roomNames.set(whole, name);
        return whole;
      });
    }
    proceed(socket, id, message, ...rest);
  });
}

/**
 * @param {Record<string, any>} requests by room
 * @param {(name: string) => unknown} rename
 */
function renameRequests(requests, rename) {
  const renamed = new Map(Object.entries(requests));
  for (const [name, request] of Object.entries(requests)) {
    const roomName = String(rename(name));
    // A request that is malformed stays so, for EasyRTC to refuse.
    if (roomName === name || request?.roomName !== name) continue;
    renamed.delete(name);
    if (!renamed.has(roomName)) renamed.set(roomName, { ...request, roomName });
  }
  return Object.fromEntries(renamed);
}

/**
 * A reply or command of the server's, with its rooms under the names of this client's parts.
 * @param {Outbox} outbox
 * @param {any} message
 */
export function nameParts({ roomNames }, message) {
  const roomData = message?.msgData?.roomData;
  if (!isObject(roomData) || message.senderEasyrtcid) return message;
  const rooms = Object.entries(roomData).flatMap(([name, room]) => {
    const roomName = roomNames.get(name);
    if (!roomName) return [[name, room]];
    const part = [roomName, { ...room, roomName }];
    // A browser remembers the room under both names.
    return room?.roomStatus === 'leave' ? [[name, room], part] : [part];
  });
  return { ...message, msgData: { ...message.msgData, roomData: Object.fromEntries(rooms) } };
}

/**
 * A peer's message under the name of this client's part, or null if it is for another part. An application that
 * relays messages itself sends them to the whole room.
 * @param {Server} server
 * @param {Outbox} outbox
 * @param {any} message
 */
export function addressToPart({ seatings }, { app, roomNames }, message) {
  const targetRoom = roomNames.get(message?.targetRoom);
  if (!targetRoom) return message;
  const source = seatings.get(app.room[message.targetRoom])?.partOf(message.senderEasyrtcid);
  return source && source.name !== targetRoom && !message.targetEasyrtcid ? null : { ...message, targetRoom };
}
