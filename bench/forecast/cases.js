/** The servers that bench/forecast.js forecasts, and what is true of each. */
import { fileURLToPath } from 'node:url';

const pathOf = (/** @type {string} */ path) => fileURLToPath(new URL(path, import.meta.url));

/**
 * @param {'socket-io' | 'ws'} name
 * @param {object} [costs]
 * @param {string} [node] how it is started
 */
export const server = (name, costs = {}, node = 'node') => ({
  serverCmd: `${node} "${pathOf(`./${name}.js`)}" '${JSON.stringify(costs)}'`,
  protocol: pathOf(`../../docs/examples/${name === 'ws' ? 'websocket' : name}-protocol.js`),
});
/** The agent comes in through NODE_OPTIONS, so this server is measured as one in any other language would be. */
export const WITHOUT_AGENT = 'env NODE_OPTIONS= node';
const ROOMS = { scenario: 'broadcast', roomSize: 10 };

/**
 * @type {Record<string, { options: Record<string, any> & { n: number }, names?: string, by?: string }>} `names` is the
 *   function that grows faster than the clients, and `by` what gives out if it is not the CPU
 */
export const CASES = {
  linear: { options: { ...server('socket-io'), ...ROOMS, roomSize: 20, n: 1200 } },
  room: { options: { ...server('ws'), scenario: 'broadcast', n: 200 }, names: '(sending to many)' },
  scan: { options: { ...server('socket-io', { scans: 3 }), ...ROOMS, n: 1200 }, names: 'findPeers' },
  'scan-unprofiled': { options: { ...server('socket-io', { scans: 3 }, WITHOUT_AGENT), ...ROOMS, n: 1200 } },
  memory: {
    options: { ...server('ws', { stateBytes: 200_000 }, 'node --max-old-space-size=320'), ...ROOMS, n: 2000 },
    by: 'memory',
  },
  pool: { options: { ...server('socket-io', { queriesPerSecond: 600 }), ...ROOMS, n: 1000 }, by: 'pool' },
  study: { options: { server: 'easyrtc', app: 'xyz', ack: 'never', n: 700 }, names: 'emitRoomDataDelta' },

  'open-study': { options: { n: 700 }, names: 'emitRoomDataDelta' },
  easyrtc: { options: { scenario: 'broadcast', roomSize: 10, n: 600 } },
  tick: { options: { ...server('ws', { ticksPerSecond: 5 }), ...ROOMS, n: 1200 }, names: 'findNearest' },
  calls: { options: { ...server('ws', { signingRounds: 100 }), scenario: 'call', roomSize: 4, n: 800 } },
};
