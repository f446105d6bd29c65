/** The one interface that every channel has. Each is the folder of its name, with its traits beside its code. */
import { Failure } from '../base/errors.js';

/** @typedef {import('node:stream').Duplex} Duplex */
/** @typedef {import('../protocols/client.js').Client} Peer */
/** @typedef {{ cert: string, ports: Record<string, number> }} EchoListeners */
/** @typedef {{ host: string, port: number }} Destination */
/**
 * @typedef {object} Dial what a channel is given in order to connect
 * @property {(protocol: 'tcp' | 'udp', destination?: Destination) => Promise<Destination>} reach
 *   where to connect for the echo listener, or for `destination`: the impaired link's entrance, if there is one
 * @property {string} cert the listener's certificate, to be pinned
 * @property {() => Promise<[Peer, Peer]>} logInPair
 *   two clients of the signaling server, in a room of their own
 * @property {(stream: Duplex) => void} serve makes a stream the far end, for a channel that has both ends here
 * @property {(close: () => unknown) => void} onClose
 * @property {string[]} iceServers
 */
/**
 * @typedef {object} Carrier
 * @property {() => Duplex | Promise<Duplex>} open a stream of bytes to the far end
 * @property {boolean} hasStreams without them, `open` is called once and all streams share the result
 * @property {number} [maxMessageBytes] the most that one write may hold
 */
/**
 * @typedef {object} ChannelModule
 * @property {(dial: Dial) => Promise<Carrier>} connect
 * @property {Listen} [listen] starts a baseline's echo listener, and gives its port
 */
/** @typedef {(at: Destination & { key: string, cert: string }, serve: (stream: Duplex) => void) => Promise<number>} Listen */

/**
 * @param {string} name
 * @returns {Promise<ChannelModule>}
 */
export async function loadChannel(name) {
  try {
    return await import(`./${name}/index.js`);
  } catch (/** @type {any} */ error) {
    const [cause] = String(error.message).split(/ imported from |\n/);
    throw new Failure(
      'setup',
      'MISSING_PACKAGE',
      `The ${name} channel needs an optional package that did not load: ${cause}.`,
    );
  }
}
