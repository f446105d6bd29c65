/** TCP and UDP proxies on loopback that pass their traffic through lanes. */
import { createSocket } from 'node:dgram';
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';

/** @typedef {import('./lane.js').Lane} Lane */
/** @typedef {{ datagrams: number, dropped: number, simulatedStalls: number }} LinkCounts */
/** @typedef {{ createLane: () => Lane, counts: LinkCounts, nextLocalAddress: () => string | undefined }} Link */

const SEGMENT_BYTES = 1460;
/** Linux waits this much longer than a round trip before it sends a lost segment again. */
const RETRANSMIT_MS = 200;
/** What one TCP connection may have on its way, as a large receive window allows. */
const WINDOW_BYTES = 4 * 2 ** 20;
/** A router's queue in front of the capped link. Beyond it TCP waits and UDP loses. */
const QUEUE_MS = 100;
const PIECE_MS = 5;
const UDP_BUFFER_BYTES = 4 * 2 ** 20;

/**
 * @param {{ host: string, port: number }} destination
 * @param {Link} link
 * @returns {Promise<number>} the port to connect to instead
 */
export async function proxyTcp(destination, { createLane, counts, nextLocalAddress }) {
  const options = { allowHalfOpen: true, noDelay: true };
  const server = createServer(options, (near) => {
    const far = connect({ ...destination, ...options, localAddress: nextLocalAddress() });
    const outward = createLane();
    // TCP's own handshake takes a round trip before the first byte can leave.
    outward.send(0, 2 * outward.impairment.latencyMs, () => {});
    carry(near, far, outward, counts);
    carry(far, near, createLane(), counts);
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 65535 }), 'listening');
  return /** @type {import('node:net').AddressInfo} */ (server.address()).port;
}

/**
 * @param {import('node:net').Socket} source
 * @param {import('node:net').Socket} sink
 * @param {Lane} lane
 * @param {LinkCounts} counts
 */
function carry(source, sink, lane, counts) {
  const { latencyMs, bandwidthBytesPerSecond } = lane.impairment;
  const pieceBytes = Math.max(SEGMENT_BYTES, Math.round((bandwidthBytesPerSecond * PIECE_MS) / 1000));
  const windowBytes = Math.min(
    WINDOW_BYTES,
    (bandwidthBytesPerSecond * (latencyMs + QUEUE_MS)) / 1000 + SEGMENT_BYTES,
  );
  const throttle = () =>
    lane.queuedBytes > windowBytes || sink.writableNeedDrain ? source.pause() : source.resume();
  sink.on('drain', throttle);
  source.on('data', (chunk) => {
    for (let at = 0; at < chunk.length; at += pieceBytes) {
      const piece = chunk.subarray(at, at + pieceBytes);
      const isLost = lane.losesAnyOf(Math.ceil(piece.length / SEGMENT_BYTES));
      if (isLost) counts.simulatedStalls++;
      lane.send(piece.length, isLost ? 2 * latencyMs + RETRANSMIT_MS : 0, () => {
        if (sink.writable) sink.write(piece);
        throttle();
      });
    }
    throttle();
  });
  source.on('end', () => lane.send(0, 0, () => sink.end()));
  source.on('error', () => lane.send(0, 0, () => sink.destroy()));
}

/**
 * @param {{ host: string, port: number }} destination
 * @param {Link} link
 * @returns {Promise<number>} the port to send to instead
 */
export async function proxyUdp({ host, port }, { createLane, counts }) {
  const { address, family } = await lookup(host);
  const open = (/** @type {'udp4' | 'udp6'} */ type) =>
    createSocket({ type, recvBufferSize: UDP_BUFFER_BYTES }).on('error', () => {});
  /** @type {(lane: Lane, datagram: Buffer, deliver: () => void) => void} */
  const pass = (lane, datagram, deliver) => {
    counts.datagrams++;
    if (lane.losesAnyOf(1) || lane.backlogMs > QUEUE_MS) counts.dropped++;
    else lane.send(datagram.length, 0, deliver);
  };

  const near = open('udp4');
  /** @type {Map<number, (datagram: Buffer) => void>} by the sender's port */
  const flows = new Map();
  near.on('message', (datagram, sender) => {
    if (!flows.has(sender.port)) {
      const far = open(family === 6 ? 'udp6' : 'udp4');
      const [outward, back] = [createLane(), createLane()];
      // A connected socket hears from the destination alone.
      const connected = new Promise((resolve) => far.connect(port, address, () => resolve(null)));
      far.on('message', (reply) => pass(back, reply, () => near.send(reply, sender.port, sender.address)));
      flows.set(sender.port, (next) => pass(outward, next, () => connected.then(() => far.send(next))));
    }
    flows.get(sender.port)?.(datagram);
  });
  await once(near.bind(0, '127.0.0.1'), 'listening');
  return near.address().port;
}
