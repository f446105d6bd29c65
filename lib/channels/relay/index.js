/** Messages between two clients, through the signaling server. Both clients are in this process. */
import { Duplex } from 'node:stream';

/** The server buffers without limit and acks before it delivers, so a sender waits on what its peer has read. */
const WINDOW_BYTES = 2 * 2 ** 20;
/** The packet's type, ack id, event name, message type and recipient. */
const ENVELOPE_BYTES = 100;

/** @type {import('../load.js').ChannelModule['connect']} */
export async function connect({ logInPair, serve }) {
  const clients = await logInPair();
  /** @type {{ onItsWay: number, resume: (() => void) | null }[]} what each end has sent, and its waiting write */
  const flows = clients.map(() => ({ onItsWay: 0, resume: null }));

  /** @param {number} side lets that end write on, if its peer has room */
  function release(side) {
    const { onItsWay, resume } = flows[side];
    if (onItsWay + streams[1 - side].readableLength >= WINDOW_BYTES) return;
    flows[side].resume = null;
    resume?.();
  }

  /** @type {Duplex[]} */
  const streams = clients.map((client, side) => {
    client.onMessage('data', (data) => {
      const chunk = Buffer.from(String(data), 'latin1');
      flows[1 - side].onItsWay -= chunk.length;
      streams[side].push(chunk);
      release(1 - side);
    });
    return new Duplex({
      read: () => setImmediate(release, 1 - side),
      write(chunk, _, done) {
        flows[side].onItsWay += chunk.length;
        flows[side].resume = done;
        client
          .sendTo(clients[1 - side].id, 'data', chunk.toString('latin1'))
          .catch((error) => streams[0].destroy(error));
        release(side);
      },
    });
  });
  serve(streams[1]);
  return {
    hasStreams: false,
    open: () => streams[0],
    maxMessageBytes: clients[0].maxMessageBytes - ENVELOPE_BYTES,
  };
}
