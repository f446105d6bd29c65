/** WebTransport streams over HTTP/2, not over QUIC: the package's HTTP/3 mode needs a download from outside npm. */
import { X509Certificate, createHash, randomUUID } from 'node:crypto';
import { Duplex } from 'node:stream';
import { listeningUrl } from '../../base/addresses.js';

// On import the package tries its HTTP/3 mode, and logs at length that it is not there.
const { log, warn, error } = console;
Object.assign(console, { log() {}, warn() {}, error() {} });
const { Http2Server, WebTransport, quicheLoaded } = /** @type {any} */ (
  await import('@fails-components/webtransport')
);
await quicheLoaded;
await new Promise(setImmediate);
Object.assign(console, { log, warn, error });

const PATH = '/echo';
/** Its server stalls an upload unless each window starts at its limit. */
const WINDOWS = {
  initialStreamFlowControlWindow: 4 * 2 ** 20,
  streamFlowControlWindowSizeLimit: 4 * 2 ** 20,
  initialSessionFlowControlWindow: 8 * 2 ** 20,
  sessionFlowControlWindowSizeLimit: 8 * 2 ** 20,
};

/** @param {any} stream */
const toDuplex = ({ readable, writable }) => Duplex.fromWeb({ readable, writable });

/** @type {import('../load.js').Listen} */
export async function listen({ host, port, key, cert }, serve) {
  const server = new Http2Server({
    ...WINDOWS,
    host,
    port,
    cert,
    privKey: key,
    secret: randomUUID(),
    initialBidirectionalStreams: 1000,
  });
  const sessions = server.sessionStream(PATH);
  server.startServer();
  await server.ready;
  const accept = async (/** @type {any} */ session) => {
    session.closed.catch(() => {});
    await session.ready;
    for await (const stream of session.incomingBidirectionalStreams) serve(toDuplex(stream));
  };
  (async () => {
    for await (const session of sessions) accept(session).catch(() => {});
  })();
  return server.address().port;
}

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ reach, cert, onClose }) {
  const { host, port } = await reach('tcp');
  const value = createHash('sha256').update(new X509Certificate(cert).raw).digest();
  const transport = new WebTransport(listeningUrl(host, port).replace('http', 'https') + PATH, {
    ...WINDOWS,
    forceReliable: true,
    serverCertificateHashes: [{ algorithm: 'sha-256', value }],
  });
  transport.closed.catch(() => {});
  onClose(() => transport.close());
  await transport.ready;
  return {
    hasStreams: true,
    open: async () => toDuplex(await transport.createBidirectionalStream({ waitUntilAvailable: true })),
  };
}
