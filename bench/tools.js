/** The same work side by side: signalbench, a plain socket.io-client script, k6 and Artillery. */
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { fileURLToPath } from 'node:url';
import { median } from 'simple-statistics';
import { formatBytes, formatSeconds } from '../lib/base/format.js';
import { readRun } from '../lib/record/reader.js';
import { RUN, measure, readSummary, scratchPath, serve, withSpread } from './measure.js';

/** @typedef {{ clients: number, messages: number }} Work everyone joins one room, and then sends it so many messages */

const [CONCURRENCY, RATE] = [5, 2];
const WORK = { joins: { clients: 700, messages: 0 }, messages: { clients: 100, messages: 30 } };
const ISOLATE = ['--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];

const peer = (/** @type {string} */ file) => fileURLToPath(new URL(`peers/${file}`, import.meta.url));
const isInstalled = (/** @type {string} */ program) =>
  spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;
const hasOnlyLoopback = Object.values(networkInterfaces())
  .flat()
  .every((address) => address?.internal);

/** @type {Record<string, { skip?: string | false, command: string[] }>} */
const PEERS = {
  plain: { command: [process.execPath, peer('plain.js')] },
  k6: {
    skip: !isInstalled('k6') && 'it is not on the PATH',
    command: ['k6', 'run', '--no-usage-report', '--quiet', '--address=', peer('k6.js')],
  },
  artillery: {
    skip:
      (!isInstalled('artillery') && 'it is not on the PATH') ||
      (!hasOnlyLoopback && 'no network namespace could be made for it'),
    command: ['artillery', 'run', '--quiet', peer('artillery.yml')],
  },
};

/** Artillery calls a telemetry service whatever its settings, so this program starts again where there is no way out. */
export function isolateFromNetwork() {
  if (hasOnlyLoopback || !isInstalled('artillery') || spawnSync('unshare', [...ISOLATE, 'true']).status !== 0)
    return;
  process.exit(spawnSync('unshare', [...ISOLATE, ...process.argv], { stdio: 'inherit' }).status);
}

/**
 * @param {string} name
 * @param {Work} work
 */
async function runPeer(name, { clients, messages }) {
  const server = await serve();
  const cost = await measure(PEERS[name].command, {
    URL: server.url,
    WORK: JSON.stringify({ clients, messages, concurrency: CONCURRENCY, rate: RATE }),
    CLIENTS: String(clients),
    WORKERS: '1',
    ARTILLERY_DISABLE_TELEMETRY: 'true',
  });
  await server.stop();
  return { ...cost, pushes: Number(/pushes=(\d+)/.exec(cost.output)?.[1]) };
}

/**
 * It starts its own server, whose CPU time and memory are taken off.
 * @param {Work} work
 */
async function runOurs({ clients, messages }) {
  const out = scratchPath();
  const acting = ['--scenario=broadcast', `--message-rate=${RATE}`, `--duration=${messages / RATE}s`];
  const flags = [`-n=${clients}`, `-c=${CONCURRENCY}`, '--workers=1', `--out=${out}`];
  const cost = await measure([process.execPath, RUN, ...flags, ...(messages > 0 ? acting : [])]);
  const [trial] = readSummary(out).trials;
  return {
    ...cost,
    cpuSeconds: cost.cpuSeconds - Number((await readRun(out)).trials[0].samples.at(-1)?.cpuSeconds),
    peakRssBytes: cost.peakRssBytes - Number(trial.server.peakRssBytes),
    pushes: Number(trial.roomUpdates.messages) + (trial.messages?.delivered ?? 0),
  };
}

/**
 * @param {keyof WORK} kind
 * @param {string[]} tools
 * @param {number} rounds
 */
export async function compareTools(kind, tools, rounds) {
  const work = WORK[kind];
  const pushes = work.clients * (work.clients - 1) * (1 + work.messages);
  const names = tools.filter(
    (name) => !PEERS[name].skip || console.log(`Skipping ${name}: ${PEERS[name].skip}.`),
  );
  /** @type {Map<string, Awaited<ReturnType<typeof runOurs>>[]>} */
  const results = new Map(['signalbench', ...names].map((name) => [name, []]));
  for (let round = 1; round <= rounds; round++) {
    for (const [name, own] of results) {
      const result = await (name === 'signalbench' ? runOurs(work) : runPeer(name, work));
      if (result.pushes !== pushes) throw new Error(`${name} did other work:\n${result.output}`);
      console.error(`round ${round}: ${kind} by ${name} ${formatSeconds(result.cpuSeconds)}`);
      own.push(result);
    }
  }
  const [ours] = results.values();
  console.table(
    [...results].map(([tool, own]) => ({
      [kind]: tool,
      CPU: formatSeconds(median(own.map(({ cpuSeconds }) => cpuSeconds))),
      'ours / theirs':
        own === ours ? '' : withSpread(own.map(({ cpuSeconds }, at) => ours[at].cpuSeconds / cpuSeconds)),
      'peak memory': formatBytes(median(own.map(({ peakRssBytes }) => peakRssBytes))),
    })),
  );
}
