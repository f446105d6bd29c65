/** Opens a Socket.IO socket of the generation and transport that the server needs. */
import { NodeWebSocket, NodeXHR, io } from 'socket.io-client';
import { AS_CHROME } from '../../net/deflate.js';
import { MAX_MESSAGE_BYTES } from '../../net/frames.js';
import { requestHeaders } from '../../net/upgrade.js';
import { FastPollingTransport, FastWebSocketTransport, loadOldLibrary } from './fast-transports.js';

/**
 * @typedef {object} Dialect what the probe found, or what we know of the bundled server
 * @property {number} socketIo the generation, 1 to 4
 * @property {string} transport `websocket`, `polling` or `upgrade`
 * @property {string} path
 * @property {string} namespace
 */

/** @type {Record<string, ('polling' | 'websocket')[]>} */
const TRANSPORTS = { websocket: ['websocket'], polling: ['polling'], upgrade: ['polling', 'websocket'] };

/** In a flood of pings, `ws` would hang up without a word. Our own bound on unsent bytes names the cause. */
class PlainWebSocket extends NodeWebSocket {
  /** @type {NodeWebSocket['createSocket']} */
  createSocket(uri, protocols, options) {
    const { wire } = /** @type {any} */ (this.opts).client;
    return super
      .createSocket(uri, protocols, { ...options, maxPendingAutoPongs: 0 })
      .on('close', (/** @type {number} */ code, /** @type {Buffer} */ reason) =>
        wire.noteClose(code, String(reason)),
      );
  }
}

/** @type {typeof io | undefined} */
let oldLibrary;

/**
 * The older client is loaded on first use, which is best done before anything is timed.
 * @param {number} socketIo
 */
export function libraryFor(socketIo) {
  if (socketIo >= 3) return io;
  return (oldLibrary ??= loadOldLibrary());
}

/**
 * Makes a client's socket, which has yet to be opened.
 * @param {import('./client.js').SocketIoClient} client
 * @returns {import('socket.io-client').Socket}
 */
export function openSocket(client) {
  const { socketIo, transport, path, namespace } = /** @type {Dialect} */ (client.config.dialect);
  const { wire } = client;
  const { url } = wire.route;
  const auth = client.credentials('auth');
  const isCurrent = socketIo >= 3;
  const { parser } = client.config;
  const isFast = client.shortcut !== null && !parser;
  const classes = isFast
    ? { polling: FastPollingTransport, websocket: FastWebSocketTransport }
    : { polling: NodeXHR, websocket: PlainWebSocket };
  return libraryFor(socketIo)(
    url.origin + namespace,
    /** @type {any} */ ({
      path,
      ...(parser && { parser: isCurrent ? parser : (parser.forSocketIo2 ?? parser) }),
      query: client.credentials('query'),
      ...(Object.keys(auth).length > 0 && { auth }),
      extraHeaders: requestHeaders(url, client.credentials('headers')),
      transports: TRANSPORTS[transport].map((name) => (isCurrent ? classes[name] : name)),
      agent: isFast && (isCurrent || transport === 'websocket') ? false : wire.agent,
      maxPayload: MAX_MESSAGE_BYTES,
      perMessageDeflate: AS_CHROME,
      forceNew: true,
      autoConnect: false,
      reconnection: false,
      timeout: false,
      // Our transports find their client in the first from version 3 on, and before that in the second.
      client,
      ...(isFast && !isCurrent && { transportOptions: { client } }),
    }),
  );
}
