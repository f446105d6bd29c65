import { join } from 'node:path';
import { ROOT, tempFile, tempPath } from './harness.js';

const PROTOCOL = `
export const transport = 'websocket';
export const has = ['roster'];
export async function join(connection, room) {
  connection.send({ type: 'join', room });
  const { id, all } = await connection.waitFor(({ type }) => type === 'in');
  connection.id = id;
  return { others: all };
}
export const broadcast = (connection, kind, data) => connection.send({ type: 'say', kind, data });
export function receive(connection, message) {
  if (message.type === 'say') connection.deliver(message);
  else connection.updateRoom(message);
}`;

/** The options that run event-server.js. `more` is added to its protocol module. */
export const eventServer = (does = {}, more = '') => ({
  serverCmd: `node ${join(ROOT, 'test/support/event-server.js')} '${JSON.stringify({ marker: tempPath('started'), ...does })}'`,
  protocol: tempFile('protocol.mjs', `${PROTOCOL}\n${more}`),
});

export { problemsOf } from '../../bench/truth/lab.js';
