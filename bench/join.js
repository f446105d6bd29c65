/**
 * The join study, side by side: signalbench, a plain socket.io-client script, k6 and Artillery.
 * Usage: npm run bench -- [--clients=700] [--rounds=1] [--only=plain,k6]
 */
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { networkInterfaces } from 'node:os';
import { median } from 'simple-statistics';
import { formatBytes, formatNumber, formatSeconds } from '../lib/base/format.js';
import { readRun } from '../lib/record/reader.js';
import { watchProcess } from '../lib/target/process-tree.js';
import { RUN, measure, readSummary, scratchPath, serve } from './measure.js';

const { values } = parseArgs({
  options: {
    clients: { type: 'string', default: '700' },
    rounds: { type: 'string', default: '1' },
    only: { type: 'string', default: 'plain,k6,artillery' },
  },
});
const { clients, rounds, only } = values;
const CONCURRENCY = '5';
const peer = (/** @type {string} */ file) => fileURLToPath(new URL(`peers/${file}`, import.meta.url));
const isInstalled = (/** @type {string} */ program) =>
  spawnSync('sh', ['-c', 'command -v "$0"', program]).status === 0;
const hasOnlyLoopback = Object.values(networkInterfaces())
  .flat()
  .every((address) => address?.internal);

// Artillery calls a telemetry service whatever its settings, so it runs only where there is no way out.
const isolate = ['unshare', '--map-root-user', '--net', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh'];
if (
  only.includes('artillery') &&
  isInstalled('artillery') &&
  !hasOnlyLoopback &&
  spawnSync(isolate[0], [...isolate.slice(1), 'true']).status === 0
) {
  process.exit(spawnSync(isolate[0], [...isolate.slice(1), ...process.argv], { stdio: 'inherit' }).status);
}

/** @type {Record<string, { skip?: string | false, command: (url: string) => string[] }>} */
const PEERS = {
  plain: { command: (url) => [process.execPath, peer('plain.js'), url, clients, CONCURRENCY] },
  k6: {
    skip: !isInstalled('k6') && 'it is not on the PATH',
    command: () => ['k6', 'run', '--no-usage-report', '--quiet', '--address=', peer('k6.js')],
  },
  artillery: {
    skip:
      (!isInstalled('artillery') && 'it is not on the PATH') ||
      (!hasOnlyLoopback && 'no network namespace could be made for it'),
    command: () => ['artillery', 'run', '--quiet', peer('artillery.yml')],
  },
};

/** @param {string} name */
async function runPeer(name) {
  const server = await serve();
  const readServer = watchProcess(server.pid, { withDescendants: false });
  const before = Number((await readServer())?.cpuSeconds);
  const env = {
    URL: server.url,
    CLIENTS: clients,
    CONCURRENCY,
    WORKERS: '1',
    ARTILLERY_DISABLE_TELEMETRY: 'true',
  };
  const cost = await measure(PEERS[name].command(server.url), env);
  const serverSeconds = Number((await readServer())?.cpuSeconds) - before;
  await server.stop();
  return { ...cost, serverSeconds, updates: Number(/updates=(\d+)/.exec(cost.output)?.[1]) };
}

/** It starts its own server, whose CPU time and memory are taken off. */
async function runOurs() {
  const out = scratchPath();
  const cost = await measure([
    process.execPath,
    RUN,
    '-n',
    clients,
    '-c',
    CONCURRENCY,
    '--workers=1',
    `--out=${out}`,
  ]);
  const [
    {
      server,
      roomUpdates,
      clients: { joined },
      rates,
    },
  ] = readSummary(out).trials;
  console.error(
    `signalbench took ${formatSeconds(cost.wallSeconds - joined / Number(rates.joins.achieved))} beyond the joins themselves`,
  );
  return {
    ...cost,
    cpuSeconds: cost.cpuSeconds - Number((await readRun(out)).trials[0].samples.at(-1)?.cpuSeconds),
    peakRssBytes: cost.peakRssBytes - Number(server.peakRssBytes),
    serverSeconds: Number(server.cpuSeconds),
    updates: Number(roomUpdates.messages),
  };
}

const names = only
  .split(',')
  .filter((name) => !PEERS[name].skip || console.log(`Skipping ${name}: ${PEERS[name].skip}.`));
/** @type {Map<string, Awaited<ReturnType<typeof runOurs>>[]>} */
const results = new Map(['signalbench', ...names].map((name) => [name, []]));
for (let round = 1; round <= Number(rounds); round++) {
  for (const [name, own] of results) {
    const result = await (name === 'signalbench' ? runOurs() : runPeer(name));
    if (result.updates !== Number(clients) * (Number(clients) - 1))
      throw new Error(`${name} did other work:\n${result.output}`);
    console.error(`round ${round}: ${name} ${formatSeconds(result.cpuSeconds)}`);
    own.push(result);
  }
}

/** @type {(name: string, field: 'cpuSeconds' | 'peakRssBytes' | 'serverSeconds') => number} */
const typical = (name, field) => median(results.get(name)?.map((result) => result[field]) ?? []);
console.table(
  [...results.keys()].map((name) => ({
    tool: name,
    CPU: formatSeconds(typical(name, 'cpuSeconds')),
    'our CPU / theirs': formatNumber(typical('signalbench', 'cpuSeconds') / typical(name, 'cpuSeconds')),
    'peak memory': formatBytes(typical(name, 'peakRssBytes')),
    'our memory / theirs': formatNumber(
      typical('signalbench', 'peakRssBytes') / typical(name, 'peakRssBytes'),
    ),
    "server's CPU": formatSeconds(typical(name, 'serverSeconds')),
  })),
);
