/**
 * What `batch` saves on a plain Socket.IO relay and on a plain ws one, as ratios to stock in interleaved trials.
 * Fifty clients in one room each send 15 messages a second. The first two are the docs' example servers, and run unless
 * some are named. The ws one encodes a message for each receiver, and `encode-once` is the same relay without that.
 *
 *   node bench/batch.js [socket-io] [websocket] [encode-once] [--repeat=3] [--duration=10s]
 */
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { median } from 'simple-statistics';
import { run } from '../lib/index.js';
import { scratchPath, withSpread } from './measure.js';

/** @type {Record<string, [server: string, protocol: string]>} */
const RELAYS = {
  'socket-io': ['../docs/examples/socket-io-server.js', '../docs/examples/socket-io-protocol.js'],
  websocket: ['../docs/examples/websocket-server.js', '../docs/examples/websocket-protocol.js'],
  'encode-once': ['servers/ws-relay.js', '../docs/examples/websocket-protocol.js'],
};
const TWEAK = 'batch:window=20ms';
const TARGET = 2.5;

const { values, positionals } = parseArgs({
  options: { repeat: { type: 'string', default: '3' }, duration: { type: 'string', default: '10s' } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(RELAYS, name));
if (unknown) throw new Error(`Choose from ${Object.keys(RELAYS).join(', ')}, not ${unknown}`);

/** @param {string} relay */
async function compare(relay) {
  const [server, protocol] = RELAYS[relay].map((path) => fileURLToPath(new URL(path, import.meta.url)));
  const { trials } = await run({
    serverCmd: `"${process.execPath}" "${server}"`,
    protocol,
    scenario: 'broadcast',
    n: 50,
    messageRate: 15,
    tweak: `stock,${TWEAK}`,
    ...values,
    out: scratchPath(),
  });
  const sides = ['stock', TWEAK].map((tweak) => trials.filter(({ params }) => params.tweak === tweak));
  /** @param {(trial: (typeof trials)[number]) => unknown} figure */
  const each = (figure) => sides.map((side) => side.map((trial) => Number(figure(trial))));
  const middles = (/** @type {number[][]} */ figures, digits = 0) =>
    figures.map((side) => median(side).toFixed(digits)).join(' / ');
  const cpu = each(({ server }) => server?.cpuSeconds);
  const ratios = cpu[0].map((seconds, at) => seconds / cpu[1][at]);
  const isSound = trials.every(
    ({ errors, messages }) =>
      errors.length === 0 &&
      Number(messages?.delivered) > 0 &&
      !messages?.lossRate &&
      !messages?.reordered &&
      !messages?.duplicated,
  );
  const isMet = isSound && median(ratios) >= TARGET;
  if (!isMet) process.exitCode = 1;
  return {
    relay,
    cpuSeconds: middles(cpu, 2),
    timesLess: withSpread(ratios),
    deliveryP50Ms: middles(each(({ latencyMs }) => latencyMs.delivery?.p50)),
    deliveryP95Ms: middles(each(({ latencyMs }) => latencyMs.delivery?.p95)),
    deliveries: middles(each(({ messages }) => messages?.delivered)),
    isSound,
    isMet,
  };
}

const rows = [];
for (const relay of positionals.length > 0 ? positionals : ['socket-io', 'websocket'])
  rows.push(await compare(relay));
console.log(`Each pair is stock / ${TWEAK}. The target is ${TARGET} times less CPU.`);
console.table(rows);
