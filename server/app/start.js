import { channel } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { createEasyrtcServer } from './easyrtc.js';

/**
 * @typedef {object} ServerConfig
 * @property {string | null} server null for echo listeners alone
 * @property {string} app
 * @property {boolean} hasDefaultRoom
 * @property {string[]} channels the baselines to listen for
 * @property {string} host
 * @property {number} port 0 for a free one
 */

/** The kernel lowers it to its own limit. Node's 511 would turn a burst of joins into TCP retries. */
const BACKLOG = 65535;

/**
 * Starts the bundled server in this process. It is a plain app: the agent measures and tweaks it like any other.
 * @param {ServerConfig} config
 */
export async function startServer({ server, channels, host, port, ...setup }) {
  const easyrtc = server ? await createEasyrtcServer({ server, ...setup }) : null;
  if (easyrtc) await once(easyrtc.http.listen({ host, port, backlog: BACKLOG }), 'listening');

  // Some channels run over UDP, which the agent cannot count, so all of them count their own payload.
  const traffic = { bytesRead: 0, bytesWritten: 0 };
  const echo =
    channels.length > 0 ? await (await import('./echo.js')).startEcho(channels, host, port, traffic) : null;
  if (echo) channel('signalbench.traffic').publish({ traffic, ports: Object.values(echo.ports) });

  return {
    port: /** @type {import('node:net').AddressInfo | undefined} */ (easyrtc?.http.address())?.port ?? 0,
    routes: easyrtc?.routes,
    echo,
  };
}
