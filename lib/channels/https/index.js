/** HTTP/2 over TLS. Each stream is one POST whose request and response bodies stay open. */
import { once } from 'node:events';
import { connect as dial, createSecureServer } from 'node:http2';
import { listeningUrl } from '../../base/addresses.js';
import { listenAt } from '../listening.js';

/** The default of 64 KiB would cap a transfer at that much for each round trip. */
const WINDOW_BYTES = 4 * 2 ** 20;
const OPTIONS = {
  settings: { initialWindowSize: WINDOW_BYTES },
  maxSessionMemory: 1000,
  peerMaxConcurrentStreams: 1000,
};

/** @type {import('../load.js').Listen} */
export function listen(at, serve) {
  const server = createSecureServer({ ...OPTIONS, key: at.key, cert: at.cert });
  server.on('session', (session) => session.setLocalWindowSize(WINDOW_BYTES));
  server.on('stream', (stream) => {
    stream.respond();
    serve(stream);
  });
  return listenAt(server, at);
}

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ reach, cert, onClose }) {
  const { host, port } = await reach('tcp');
  const session = dial(listeningUrl(host, port).replace('http', 'https'), {
    ...OPTIONS,
    ca: cert,
    servername: 'localhost',
  });
  onClose(() => session.destroy());
  await once(
    session.on('error', () => {}),
    'connect',
  );
  session.setLocalWindowSize(WINDOW_BYTES);
  return { hasStreams: true, open: () => session.request({ ':method': 'POST' }) };
}
