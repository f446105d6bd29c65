/** Counts what passes through a client's Engine.IO socket, and bounds what Socket.IO would hold without end. */
import { MAX_MESSAGE_BYTES, oversized } from '../../net/frames.js';
import { notReading } from '../../net/wire.js';

/** @typedef {{ client: import('./client.js').SocketIoClient, heldBytes: number, writeBuffer: unknown[] }} Watched */

const MAX_UNSENT_PACKETS = 100_000;
/** Roughly what keeping one more packet costs, beyond its bytes. */
const PACKET_OVERHEAD_BYTES = 256;

/**
 * The listeners are shared and find their client through `this`, which saves four closures for each client.
 * @param {any} engine
 * @param {Watched['client']} client
 */
export function watchEngine(engine, client) {
  Object.assign(engine, { client, heldBytes: 0 }).on('data', onReceived).on('packetCreate', onSent);
  if (client.config.dialect.transport !== 'upgrade') return;
  const { traffic } = client.config;
  engine
    .once('upgrade', () => traffic.upgrades++)
    .once('upgradeError', () => client.ended || traffic.failedUpgrades++);
}

/**
 * A packet's bytes include its type digit, as on the wire.
 * @this {Watched}
 * @param {string | Buffer} data
 */
function onReceived(data) {
  const { client } = this;
  const bytes = Buffer.byteLength(data) + 1;
  const isText = typeof data === 'string';
  client.config.traffic.bytesRead += bytes;
  client.wire.heardAt = performance.now();
  if (isText) client.countPush(data, bytes);
  // Socket.IO keeps events until the handshake is done, and attachments until the last of them has come.
  const isHeld = !isText || client.connectedAt === null;
  this.heldBytes = isHeld ? this.heldBytes + bytes + PACKET_OVERHEAD_BYTES : 0;
  if (this.heldBytes > 2 * MAX_MESSAGE_BYTES) client.lose(oversized());
}

/**
 * @this {Watched}
 * @param {{ type: string, data?: any }} packet
 */
function onSent({ type, data }) {
  const { client } = this;
  const bytes = type === 'message' ? Buffer.byteLength(data) + 1 : 0;
  client.config.traffic.bytesWritten += bytes;
  client.largestSentBytes = Math.max(client.largestSentBytes, bytes);
  if (this.writeBuffer.length > MAX_UNSENT_PACKETS) client.lose(notReading());
}
