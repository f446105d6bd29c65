import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';

/** @typedef {Required<import('signalbench').Protocol>} Protocol */

const KEY = Buffer.alloc(16, 'whiteboard');
const SCENE = 'x'.repeat(20_000);

export const transport = 'socket.io';
export const has = ['roster'];
// The broadcast scenario's messages stand for cursors, which the server drops for a client that is busy.
export const lossy = ['broadcast', 'cursor'];

/** @type {Protocol['login']} */
export const login = (connection) => connection.waitFor((_, event) => event === 'init-room');

/** @type {Protocol['join']} */
export async function join(connection, room) {
  connection.state.room = room;
  connection.send('join-room', room);
  return { others: await connection.waitFor((_, event) => event === 'room-user-change') };
}

/** @type {Protocol['broadcast']} */
export function broadcast(connection, kind, data) {
  const plain = Buffer.concat([connection.packStamp(kind, data.stamp), Buffer.from(data.text ?? '')]);
  const iv = randomBytes(16);
  const event = lossy.includes(kind) ? 'server-volatile-broadcast' : 'server-broadcast';
  connection.send(event, connection.state.room, createCipheriv('aes-128-ctr', KEY, iv).update(plain), iv);
}

/** @type {Protocol['receive']} */
export function receive(connection, first, event, { args }) {
  if (event === 'room-user-change') connection.updateRoom({ all: first });
  // Every member sends its whole scene to the room when somebody joins.
  if (event === 'new-user') broadcast(connection, 'scene', { text: SCENE });
  if (event !== 'client-broadcast') return;
  const [bytes, iv] = args;
  const plain = createDecipheriv('aes-128-ctr', KEY, iv).update(bytes);
  for (const found of connection.findStamps(plain)) connection.deliver(found);
}
