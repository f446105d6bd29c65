/** Counts what passes through a client's Engine.IO socket, and bounds what Socket.IO would hold without end. */
import { Failure } from '../../base/errors.js';
import { UNNAMED } from '../../net/event-counts.js';
import { MAX_MESSAGE_BYTES, oversized } from '../../net/frames.js';
import { notReading } from '../../net/wire.js';

/** @typedef {{ client: import('./client.js').SocketIoClient, heldBytes: number, undecodedBytes: number, writeBuffer: unknown[] }} Watched */

const EVENT_TYPES = ['2', '5'];
const ACK_TYPES = ['3', '6'];
const MAX_UNSENT_PACKETS = 100_000;
/** Roughly what keeping one more packet costs, beyond its bytes. */
const PACKET_OVERHEAD_BYTES = 256;

/**
 * The listeners are shared and find their client through `this`, which saves four closures for each client.
 * @param {any} manager
 * @param {Watched['client']} client
 */
export function watchEngine({ engine, decoder }, client) {
  Object.assign(engine, { client, heldBytes: 0, undecodedBytes: 0 });
  engine.on('open', onOpen).on('data', onReceived).on('packetCreate', onSent);
  if (client.config.parser) countDecoded(decoder, engine);
  if (client.config.dialect.socketIo < 3) guard(decoder, client);
  if (client.config.dialect.transport !== 'upgrade') return;
  const { traffic } = client.config;
  engine
    .once('upgrade', () => traffic.upgrades++)
    .once('upgradeError', () => client.ended || traffic.failedUpgrades++);
}

/**
 * Only its own decoder can read another parser's packets. The protocol gets to count each in the default form.
 * @param {any} decoder
 * @param {Watched} engine
 */
function countDecoded(decoder, engine) {
  const { client } = engine;
  decoder.on('decoded', (/** @type {{ type: number, data: unknown }} */ { type, data }) => {
    countPacket(client, `${type}${JSON.stringify(data) ?? ''}`, engine.undecodedBytes);
    engine.undecodedBytes = 0;
    if (client.connectedAt !== null) engine.heldBytes = 0;
  });
}

/**
 * Socket.IO 2 lets its decoder's exceptions end the process, and ignores a packet of an unknown type.
 * @param {any} decoder
 * @param {Watched['client']} client
 */
function guard(decoder, client) {
  const { add, emit } = decoder;
  let isDecoded = false;
  const refuse = () =>
    client.lose(new Failure('connect', 'MALFORMED', 'the server sent a packet that the parser cannot read'));
  decoder.emit = (/** @type {string} */ event, /** @type {any} */ packet) => {
    isDecoded = true;
    if (client.connectedAt === null && packet.nsp === undefined) return refuse();
    return emit.call(decoder, event, packet);
  };
  decoder.add = (/** @type {unknown} */ data) => {
    isDecoded = false;
    try {
      add.call(decoder, data);
    } catch (error) {
      // What is thrown after that is a listener's fault.
      if (isDecoded) throw error;
      refuse();
    }
  };
}

/**
 * @param {Watched['client']} client
 * @param {string} packet without Engine.IO's type digit
 * @param {number} bytes
 */
function countPacket(client, packet, bytes) {
  const { events } = client.config.traffic;
  if (EVENT_TYPES.includes(packet[0])) events.readText(packet.slice(packet.indexOf('[')), bytes);
  if (ACK_TYPES.includes(packet[0])) events.add(UNNAMED.reply, bytes);
  client.countPush(packet, bytes);
}

/** @this {Watched} */
function onOpen() {
  this.client.hasOpened = true;
}

/**
 * A packet's bytes include its type digit, as on the wire.
 * @this {Watched}
 * @param {string | Buffer} data
 */
function onReceived(data) {
  const { client } = this;
  const bytes = Buffer.byteLength(data) + 1;
  const isPlain = typeof data === 'string' && !client.config.parser;
  client.config.traffic.bytesRead += bytes;
  client.wire.heardAt = performance.now();
  if (isPlain) countPacket(client, data, bytes);
  else if (client.config.parser) this.undecodedBytes += bytes;
  else {
    client.config.traffic.events.add(UNNAMED.binary, bytes);
    client.countAttachment(bytes);
  }
  // Socket.IO keeps events until the handshake is done, and attachments until the last of them has come.
  const isHeld = !isPlain || client.connectedAt === null;
  this.heldBytes = isHeld ? this.heldBytes + bytes + PACKET_OVERHEAD_BYTES : 0;
  if (this.heldBytes > 2 * MAX_MESSAGE_BYTES) client.lose(oversized());
}

/**
 * @this {Watched}
 * @param {{ type: string, data?: any }} packet
 */
function onSent({ type, data }) {
  const { client } = this;
  if (type === 'message') noteSent(client, Buffer.byteLength(data) + 1);
  if (this.writeBuffer.length > MAX_UNSENT_PACKETS) client.lose(notReading());
}

/**
 * @param {Watched['client']} client
 * @param {number} bytes of one packet
 */
export function noteSent(client, bytes) {
  client.config.traffic.bytesWritten += bytes;
  client.largestSentBytes = Math.max(client.largestSentBytes, bytes);
}
