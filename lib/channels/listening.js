import { once } from 'node:events';

/**
 * @param {import('node:net').Server} server
 * @param {import('./load.js').Destination} at
 * @returns {Promise<number>} its port
 */
export async function listenAt(server, { host, port }) {
  await once(server.listen({ host, port, backlog: 65535 }), 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}
