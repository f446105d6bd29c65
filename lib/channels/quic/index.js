/** QUIC streams over UDP, from Cloudflare's quiche. */
import { X509Certificate, createHmac, randomBytes, randomFillSync } from 'node:crypto';
import { Duplex } from 'node:stream';
import { QUICClient, QUICServer, events, native } from '@matrixai/quic';

const CONFIG = {
  initialMaxStreamsBidi: 1000,
  readableChunkSize: 64 * 1024,
  maxIdleTimeout: 60_000,
  keepAliveIntervalTime: 15_000,
};
/** @type {any} The package logs every connection unless it is given a logger. */
const logger = { getChild: () => logger, debug() {}, info() {}, warn() {}, error() {} };

/** @type {(key: ArrayBuffer, data: ArrayBuffer) => Uint8Array<ArrayBuffer>} */
const sign = (key, data) =>
  Uint8Array.from(createHmac('sha256', Buffer.from(key)).update(Buffer.from(data)).digest());

/** @type {import('../load.js').Listen} */
export async function listen({ host, port, key, cert }, serve) {
  const server = new QUICServer({
    crypto: {
      key: Uint8Array.from(randomBytes(32)).buffer,
      ops: {
        sign: async (secret, data) => sign(secret, data).buffer,
        verify: async (secret, data, signature) => Buffer.from(signature).equals(sign(secret, data)),
      },
    },
    config: { ...CONFIG, key, cert },
    logger,
  });
  server.addEventListener(
    events.EventQUICServerConnection.name,
    (/** @type {any} */ { detail: connection }) =>
      connection.addEventListener(events.EventQUICConnectionStream.name, (/** @type {any} */ { detail }) =>
        serve(toDuplex(detail)),
      ),
  );
  await server.start({ host, port });
  return server.port;
}

/** @param {any} stream */
const toDuplex = ({ readable, writable }) => Duplex.fromWeb({ readable, writable });

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ reach, cert, onClose }) {
  const pinned = new X509Certificate(cert).raw;
  const client = await QUICClient.createQUICClient({
    ...(await reach('udp')),
    crypto: { ops: { randomBytes: async (data) => void randomFillSync(new Uint8Array(data)) } },
    config: {
      ...CONFIG,
      verifyCallback: async ([leaf]) => (pinned.equals(leaf) ? undefined : native.CryptoError.BadCertificate),
    },
    logger,
  });
  onClose(() => client.destroy({ force: true }));
  return { hasStreams: true, open: () => toDuplex(client.connection.newStream()) };
}
