/** networked-aframe's Socket.IO server. It sends the whole list of occupants to the room at each change. */
import { findRoom } from './rooms.js';

/** @typedef {Required<import('../../public.js').Protocol>} Protocol */

const BROADCAST =
  /^\["broadcast",\{"from":"(?<from>[^"\\]*)","type":"(?<kind>[^"\\]*)"(?:,"data":\{"stamp":"(?<stamp>[^"\\]*)")?/;

export const title = 'networked-aframe';
export const transport = 'socket.io';
/** @type {Protocol['has']} */
export const has = ['roster'];
export const advice =
  "networked-aframe's server relays every update to the whole room. Lower maxOccupantsInRoom or the clients' update rate, or spread the rooms over more processes.";

/** @type {Protocol['join']} */
export async function join(connection, room) {
  connection.send('joinRoom', { room });
  await connection.waitFor((_, event) => event === 'connectSuccess');
  const { occupants } = await connection.waitFor(
    (list, event) => event === 'occupantsChanged' && list?.occupants?.[connection.id] !== undefined,
  );
  const others = Object.keys(occupants);
  return { others, room: findRoom(connection, room, others) };
}

/** @type {Protocol['broadcast']} */
export const broadcast = (connection, type, data) =>
  connection.send('broadcast', { from: connection.id, type, data });

/** @type {Protocol['sendTo']} */
export const sendTo = (connection, to, type, data) =>
  connection.send('send', { from: connection.id, to, type, data });

/** @type {Protocol['receive']} */
export function receive(connection, message, event) {
  const { occupants, type: kind, data, from, to } = message ?? {};
  if (event === 'occupantsChanged') connection.updateRoom({ all: Object.keys(occupants ?? {}) });
  else if (event === 'broadcast') connection.deliver({ kind, data, from });
  else if (event === 'send' && to === connection.id && from !== to)
    connection.deliver({ kind, data, from, to });
}

/** @type {Protocol['skim']} */
export const skim = (head) =>
  head.startsWith('["occupantsChanged",') ? 'roomUpdate' : BROADCAST.exec(head)?.groups;
