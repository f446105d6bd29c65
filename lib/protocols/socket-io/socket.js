/** Opens a Socket.IO socket of the generation and transport that the server needs. */
import { createRequire } from 'node:module';
import { NodeWebSocket, NodeXHR, io } from 'socket.io-client';
import { VERSION } from '../../base/product.js';
import { FastTransport } from '../easyrtc/fast-transport.js';
import { MAX_MESSAGE_BYTES } from '../../net/frames.js';

/**
 * @typedef {object} Dialect what the probe found, or what we know of the bundled server
 * @property {number} socketIo the generation, 1 to 4
 * @property {string} transport `websocket`, `polling` or `upgrade`
 * @property {boolean} compresses
 * @property {string} path
 * @property {string} namespace
 */
/** @typedef {Required<Omit<import('../../public.js').Identity, 'username'>>} Credentials */

const require = createRequire(import.meta.url);
/** @type {Record<string, ('polling' | 'websocket')[]>} */
const TRANSPORTS = { websocket: ['websocket'], polling: ['polling'], upgrade: ['polling', 'websocket'] };
const PUSH = /^2[^[]*\["easyrtc(Cmd|Msg)",/;

/**
 * The older client is loaded on first use, which is best done before anything is timed.
 * @param {number} socketIo
 */
export function clientFor(socketIo) {
  return socketIo >= 3 ? io : require('socket.io-client-v2');
}

/**
 * The headers of every request. Like a browser's, they name the page's origin.
 * @param {URL} url
 * @param {Record<string, string>} given
 */
export function requestHeaders(url, given) {
  return { origin: url.origin, 'user-agent': `signalbench/${VERSION}`, ...given };
}

/**
 * @param {Dialect} dialect
 * @param {Credentials} credentials
 * @param {import('../easyrtc/fast-transport.js').PushSink} pushSink
 * @returns {import('socket.io-client').Socket}
 */
export function openSocket(
  { socketIo, transport, compresses, path, namespace },
  { headers, query, auth },
  pushSink,
) {
  const { wire } = pushSink;
  const { url } = wire.route;
  const isCurrent = socketIo >= 3;
  const isFast = isCurrent && pushSink.takesFastPath && !compresses;
  const classes = { polling: NodeXHR, websocket: isFast ? FastTransport : NodeWebSocket };
  const options = {
    path,
    query,
    ...(Object.keys(auth).length > 0 && { auth }),
    extraHeaders: requestHeaders(url, headers),
    transports: TRANSPORTS[transport].map((name) => (isCurrent ? classes[name] : name)),
    agent: isFast && transport === 'websocket' ? false : wire.agent,
    maxPayload: MAX_MESSAGE_BYTES,
    forceNew: true,
    reconnection: false,
    timeout: false,
    pushSink,
  };
  const socket = clientFor(socketIo)(url.origin + namespace, options);

  Object.assign(socket.io.engine, { pushSink }).on('data', countReceived).on('packetCreate', countSent);
  return socket;
}

/**
 * What the fast transport does not take is counted here, in the same bytes: the packet and its type digit.
 * @this {any} the Engine.IO socket
 * @param {string | Buffer} data
 */
function countReceived(data) {
  const { tally } = this.pushSink;
  const bytes = Buffer.byteLength(data) + 1;
  tally.bytesRead += bytes;
  const push = typeof data === 'string' && PUSH.exec(data);
  if (push) tally.pushes++;
  if (push && push[1] === 'Cmd' && data.includes('"msgType":"roomData"')) {
    tally.updates++;
    tally.updateBytes += bytes;
  }
}

/**
 * @this {any} the Engine.IO socket
 * @param {{ type: string, data?: any }} packet
 */
function countSent({ type, data }) {
  const { pushSink } = this;
  const bytes = type === 'message' ? Buffer.byteLength(data) + 1 : 0;
  pushSink.tally.bytesWritten += bytes;
  pushSink.largestSentBytes = Math.max(pushSink.largestSentBytes, bytes);
}
