/** A bare TCP connection, unencrypted: the floor that the other channels are held against. */
import { once } from 'node:events';
import { connect as dial, createServer } from 'node:net';
import { listenAt } from '../listening.js';

/** @type {import('../load.js').Listen} */
export const listen = (at, serve) => listenAt(createServer({ noDelay: true }, serve), at);

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ reach, onClose }) {
  const socket = dial({ ...(await reach('tcp')), noDelay: true });
  onClose(() => socket.destroy());
  await once(
    socket.on('error', () => {}),
    'connect',
  );
  return { hasStreams: false, open: () => socket };
}
