/** Real data channels between two clients, negotiated through the signaling server. Both are in this process. */
import { Duplex } from 'node:stream';
import { PeerConnection } from 'node-datachannel';
import { Failure } from '../../base/errors.js';

/** @typedef {import('node-datachannel').DataChannel} DataChannel */

const BUFFER_BYTES = 2 ** 20;

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ logInPair, reach, serve, onClose, iceServers }) {
  const clients = await logInPair();
  const isLocal = iceServers.length === 0;
  const [caller, callee] = clients.map(
    ({ id }) => new PeerConnection(id, { iceServers, ...(isLocal && { bindAddress: '127.0.0.1' }) }),
  );
  onClose(() => [caller, callee].forEach((peer) => peer.close()));
  /** @type {Set<Duplex>} */
  const streams = new Set();

  /** Only the callee's address is told, so every packet takes the one path, through the link if there is one. */
  const overLink = async (/** @type {string} */ candidate) => {
    const fields = candidate.split(' ');
    const { host, port } = await reach('udp', { host: fields[4], port: Number(fields[5]) });
    return fields.toSpliced(4, 2, host, String(port)).join(' ');
  };

  await new Promise((resolve, reject) => {
    for (const [side, peer] of [caller, callee].entries()) {
      const [client, to] = [clients[side], clients[1 - side].id];
      let said = Promise.resolve();
      /** @type {(type: string, data: () => unknown) => void} */
      const say = (type, data) =>
        void (said = said
          .then(async () => void client.sendTo(to, type, await data()).catch(reject))
          .catch(reject));
      peer.onLocalDescription((sdp, type) =>
        say(type, () => ({ type, sdp: sdp.replace(/^a=(candidate|end-of-candidates).*\r?\n/gm, '') })),
      );
      peer.onLocalCandidate((candidate, id) => {
        if (!isLocal || peer === callee)
          say('candidate', async () => ({
            type: 'candidate',
            label: 0,
            id,
            candidate: await overLink(candidate),
          }));
      });
      client.onMessage(peer === caller ? 'answer' : 'offer', ({ sdp, type }) =>
        peer.setRemoteDescription(sdp, type),
      );
      client.onMessage('candidate', ({ candidate, id }) => peer.addRemoteCandidate(candidate, id));
    }
    caller.onStateChange((state) => {
      if (state !== 'failed') return;
      const failure = new Failure('connect', 'CLOSED', 'the peer connection failed');
      reject(failure);
      for (const stream of streams) stream.destroy(failure);
    });
    callee.onDataChannel((channel) => serve(toDuplex(channel)));
    // The first channel is what starts the negotiation.
    const first = caller.createDataChannel('first');
    streams.add(toDuplex(first, () => resolve(null)).on('error', () => {}));
  });

  let opened = 0;
  return {
    hasStreams: true,
    maxMessageBytes: caller.maxMessageSize(),
    open: () =>
      new Promise((resolve) => {
        const [first] = streams;
        if (opened++ === 0) return resolve(first);
        const stream = toDuplex(caller.createDataChannel(`stream-${opened}`), () => resolve(stream));
        streams.add(stream);
      }),
  };
}

/**
 * @param {DataChannel} channel
 * @param {() => void} [onOpen]
 */
function toDuplex(channel, onOpen = () => {}) {
  /** @type {(() => void) | null} */
  let resume = null;
  const stream = new Duplex({
    read() {},
    write(chunk, _, done) {
      try {
        channel.sendMessageBinary(chunk);
      } catch (error) {
        return done(new Failure('stream', 'CLOSED', String(error)));
      }
      if (channel.bufferedAmount() > BUFFER_BYTES) resume = done;
      else done();
    },
  });
  channel.setBufferedAmountLowThreshold(BUFFER_BYTES / 2);
  channel.onBufferedAmountLow(() => {
    const done = resume;
    resume = null;
    done?.();
  });
  channel.onOpen(onOpen);
  // A data channel cannot slow its sender, so one that nobody reads any more is closed.
  channel.onMessage((message) =>
    stream.readableLength > 16 * BUFFER_BYTES
      ? channel.close()
      : stream.push(Buffer.from(/** @type {Buffer} */ (message))),
  );
  return stream;
}
