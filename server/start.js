import { once } from 'node:events';
import { watchEventLoop } from '../lib/base/loop-watch.js';
import { createEasyrtcServer } from './easyrtc.js';

/**
 * @typedef {object} ServerConfig
 * @property {string | null} server null for echo listeners alone
 * @property {import('../lib/plan/tweak-specs.js').TweakPart[]} tweaks
 * @property {string} app
 * @property {boolean} hasDefaultRoom
 * @property {string[]} channels the baselines to listen for
 * @property {string} host
 * @property {number} port 0 for a free one
 */

/** The kernel lowers it to its own limit. Node's 511 would turn a burst of joins into TCP retries. */
const BACKLOG = 65535;

/**
 * Starts the bundled server in this process.
 * @param {ServerConfig} config
 */
export async function startServer({ server, channels, host, port, ...setup }) {
  const settled = { bytesRead: 0, bytesWritten: 0 };
  /** @type {Set<import('node:net').Socket>} */
  const sockets = new Set();
  const easyrtc = server ? await createEasyrtcServer({ server, ...setup }) : null;
  easyrtc?.http.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('close', () => sockets.delete(socket) && addTraffic(settled, socket));
  });
  if (easyrtc) await once(easyrtc.http.listen({ host, port, backlog: BACKLOG }), 'listening');
  const echo =
    channels.length > 0 ? await (await import('./echo.js')).startEcho(channels, host, port, settled) : null;
  const readLoop = watchEventLoop();

  return {
    port: /** @type {import('node:net').AddressInfo | undefined} */ (easyrtc?.http.address())?.port ?? 0,
    routes: easyrtc?.routes,
    echo,
    /** The server's own books. */
    readStats() {
      const traffic = { ...settled };
      for (const socket of sockets) addTraffic(traffic, socket);
      return {
        ...traffic,
        heapBytes: process.memoryUsage().heapUsed,
        loopDelayMs: readLoop().loopDelayMs,
        pendingAcks: easyrtc?.countPendingAcks() ?? null,
      };
    },
  };
}

/**
 * @param {{ bytesRead: number, bytesWritten: number }} total
 * @param {import('node:net').Socket} socket
 */
function addTraffic(total, socket) {
  total.bytesRead += socket.bytesRead;
  total.bytesWritten += socket.bytesWritten;
}
