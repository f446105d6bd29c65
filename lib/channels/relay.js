/** `easyrtcMsg` between two clients, through the EasyRTC server. Both clients are in this process. */
import { Duplex } from 'node:stream';

/** @typedef {import('../client/client.js').Client} Client */

/** The server buffers without limit and acks before it delivers, so a sender waits on what its peer has read. */
const WINDOW_BYTES = 2 * 2 ** 20;
/** The packet's type, ack id, event name, message type and recipient. */
const ENVELOPE_BYTES = 100;

/** @type {import('./load.js').ChannelModule['connect']} */
export async function connect({ logInPair, serve }) {
  const clients = await logInPair();
  /** @type {{ unread: number, resume: (() => void) | null }[]} what each end has sent that the other has not had */
  const flows = clients.map(() => ({ unread: 0, resume: null }));

  const [near, far] = clients.map((client, side) => {
    const [peer, own, theirs] = [clients[1 - side], flows[side], flows[1 - side]];
    const settle = () => {
      const { resume } = theirs;
      if (theirs.unread >= WINDOW_BYTES || stream.readableLength >= WINDOW_BYTES) return;
      theirs.resume = null;
      resume?.();
    };
    /** @type {Duplex} */
    const stream = new Duplex({
      readableHighWaterMark: WINDOW_BYTES,
      read: () => setImmediate(settle),
      write(chunk, _, done) {
        own.unread += chunk.length;
        client
          .send('data', chunk.toString('latin1'), { targetEasyrtcid: peer.id })
          .catch((error) => near.destroy(error));
        if (own.unread < WINDOW_BYTES) done();
        else own.resume = done;
      },
    });
    client.on('data', ({ msgData }) => {
      const chunk = Buffer.from(String(msgData), 'latin1');
      theirs.unread -= chunk.length;
      stream.push(chunk);
      settle();
    });
    return stream;
  });
  serve(far);
  return {
    hasStreams: false,
    open: () => near,
    maxMessageBytes: clients[0].maxMessageBytes - ENVELOPE_BYTES,
  };
}
