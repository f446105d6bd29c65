/** Binary WebSocket messages, unencrypted and uncompressed, as the bundled server's own are. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { WebSocket, WebSocketServer, createWebSocketStream } from 'ws';
import { listeningUrl } from '../../base/addresses.js';
import { listenAt } from '../listening.js';

/** @type {import('../load.js').Listen} */
export function listen(at, serve) {
  const server = createServer();
  new WebSocketServer({ server })
    .on('error', () => {})
    .on('connection', (socket) => serve(createWebSocketStream(socket)));
  return listenAt(server, at);
}

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ reach, onClose }) {
  const { host, port } = await reach('tcp');
  const socket = new WebSocket(listeningUrl(host, port));
  onClose(() => socket.terminate());
  await once(
    socket.on('error', () => {}),
    'open',
  );
  return { hasStreams: false, open: () => createWebSocketStream(socket) };
}
