/** The one interface that every channel has. Each is the file of its name in this folder. */
import { Failure } from '../base/errors.js';

/** @typedef {import('node:stream').Duplex} Duplex */
/** @typedef {{ cert: string, ports: Record<string, number> }} EchoListeners */
/** @typedef {{ host: string, port: number }} Destination */
/**
 * @typedef {object} Dial what a channel is given in order to connect
 * @property {(protocol: 'tcp' | 'udp', destination?: Destination) => Promise<Destination>} reach
 *   where to connect for the echo listener, or for `destination`: the impaired link's entrance, if there is one
 * @property {string} cert the listener's certificate, to be pinned
 * @property {() => Promise<[import('../protocols/easyrtc/client.js').Client, import('../protocols/easyrtc/client.js').Client]>} logInPair
 *   two EasyRTC clients in a room of their own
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
    return await import(`./${name}.js`);
  } catch (/** @type {any} */ error) {
    const [cause] = String(error.message).split(/ imported from |\n/);
    throw new Failure(
      'setup',
      'MISSING_PACKAGE',
      `The ${name} channel needs an optional package that did not load: ${cause}.`,
    );
  }
}
