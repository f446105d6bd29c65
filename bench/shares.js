/** The generator's CPU time as a share of the server's in the same trial, with one worker. */
import { fileURLToPath } from 'node:url';
import { median } from 'simple-statistics';
import { formatSeconds } from '../lib/base/format.js';
import { run } from '../lib/index.js';
import { scratchPath, withSpread } from './measure.js';
import { serverCommand } from './real-servers/index.js';

/** @param {'peerjs' | 'y-webrtc'} protocol */
const on = (protocol) => ({ protocol, serverCmd: serverCommand(protocol) });

/** @param {'socket-io' | 'websocket'} kind a user's own module, on a plain relay */
function relay(kind) {
  const [protocol, server] = ['protocol', 'server'].map((part) =>
    fileURLToPath(new URL(`../docs/examples/${kind}-${part}.js`, import.meta.url)),
  );
  const serverCmd = `"${process.execPath}" "${server}"`;
  return { protocol, serverCmd, scenario: 'broadcast', n: 50, messageRate: 15 };
}

/** @type {[name: string, target: number, options: import('../lib/public.js').Options][]} */
const LOADS = [
  ['50 in a room, a module on Socket.IO', 0.55, relay('socket-io')],
  ['50 in a room, a module on ws', 0.55, relay('websocket')],
  ['400 joins on easyrtc', 0.5, { server: 'easyrtc', n: 400 }],
  ['200 joins by polling', 0.8, { transport: 'polling', n: 200 }],
  ['30 avatars', 0.4, { scenario: 'avatars', n: 30 }],
  ['broadcast, 100 clients', 0.4, { scenario: 'broadcast', n: 100, messageRate: 2 }],
  ['30 avatars, relay:window=20ms', 0.8, { scenario: 'avatars', n: 30, tweak: 'relay:window=20ms' }],
  ['call on PeerJS, 400 clients', 0.8, { ...on('peerjs'), scenario: 'call', n: 400, messageRate: 1 }],
  [
    'broadcast on y-webrtc, 100 clients',
    0.8,
    { ...on('y-webrtc'), scenario: 'broadcast', n: 100, messageRate: 2 },
  ],
];

/** @param {number} rounds */
export async function compareWithServer(rounds) {
  const results = LOADS.map(() => /** @type {{ ours: number, theirs: number }[]} */ ([]));
  for (let round = 1; round <= rounds; round++) {
    for (const [at, [name, , options]] of LOADS.entries()) {
      const { verdict, trials } = await run({ ...options, workers: 1, repeat: 1, out: scratchPath() });
      if (!verdict.passed) throw new Error(`${name}: ${verdict.text}`);
      const [ours, theirs] = [trials[0].generator, trials[0].server].map((end) => Number(end.cpuSeconds));
      results[at].push({ ours, theirs });
      console.error(`round ${round}: ${name} ${formatSeconds(ours)} / ${formatSeconds(theirs)}`);
    }
  }
  console.table(
    LOADS.map(([load, target], at) => {
      const shares = results[at].map(({ ours, theirs }) => ours / theirs);
      return {
        load,
        generator: formatSeconds(median(results[at].map(({ ours }) => ours))),
        server: formatSeconds(median(results[at].map(({ theirs }) => theirs))),
        share: withSpread(shares),
        target,
        isMet: median(shares) <= target,
      };
    }),
  );
}
