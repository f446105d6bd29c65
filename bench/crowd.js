/**
 * A crowd online at once, in rooms of 10: workers through Redis, several source addresses, and a cluster of servers.
 * It needs redis-server, Linux, and about 10 GB for 100,000 clients.
 * Usage: node bench/crowd.js [clients] [a folder that keeps the run]
 */
import { statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { formatBytes, formatNumber, formatSeconds } from '../lib/base/format.js';
import { loopbackAddressesFor } from '../lib/run/limits.js';
import { freePort } from '../lib/target/command.js';
import { RUN, measure, readSummary, scratchPath, startService } from './measure.js';

const ROOM_SIZE = 10;
/** A process can then do with 20,000 open files. */
const CLIENTS_EACH = 17_000;
const CLUSTER = fileURLToPath(new URL('servers/cluster.js', import.meta.url));

const clients = Number(process.argv[2] ?? 100_000);
const processes = Math.max(2, Math.ceil(clients / CLIENTS_EACH));
const [users, out] = [scratchPath(), process.argv[3] ?? scratchPath()];
const rows = Array.from({ length: clients }, (_, index) => `u${index},${Math.floor(index / ROOM_SIZE)}\n`);
writeFileSync(users, `username,query.group\n${rows.join('')}`);

const redisPort = String(await freePort());
const redis = await startService(
  ['redis-server', '--bind', '127.0.0.1', '--port', redisPort, '--save', ''],
  /Ready to accept/,
);
const port = String(await freePort());
const server = await startService([process.execPath, CLUSTER, String(processes)], /listening/, {
  PORT: port,
});
const queue = [`--redis=redis://127.0.0.1:${redisPort}`, `--workers=${processes}`];
const addresses = loopbackAddressesFor(clients).map((address) => `--local-address=${address}`);
const worker = await startService(
  [process.execPath, RUN, 'worker', ...queue, ...addresses],
  /Waiting for work/,
);

const load = [`-n=${clients}`, '-c=50', `--room-size=${ROOM_SIZE}`, `--users=${users}`];
const target = [`--url=127.0.0.1:${port}`, `--pid=${server.pid}`];
const run = await measure([process.execPath, RUN, ...load, ...target, ...queue, `--out=${out}`], {}, [
  worker.pid,
  redis.pid,
]);
for (const service of [worker, server, redis]) await service.stop();
console.log(run.output);

const [trial] = readSummary(out).trials;
const report = await measure([process.execPath, RUN, 'report', out]);
console.table({
  'online at the peak': formatNumber(trial.clients.peakOnline),
  'failed or dropped': formatNumber(trial.clients.failed + trial.clients.dropped),
  'generators, and servers': `${processes} of each`,
  'source addresses': addresses.length,
  'time to join them all': formatSeconds(Number(trial.durationMs) / 1000),
  'the whole run': formatSeconds(run.wallSeconds),
  'generator CPU': formatSeconds(Number(trial.generator.cpuSeconds)),
  'server CPU': formatSeconds(Number(trial.server.cpuSeconds)),
  'tester memory, with Redis': formatBytes(run.peakRssBytes),
  'server memory': formatBytes(Number(trial.server.peakRssBytes)),
  'the report, written again': formatSeconds(report.wallSeconds),
  'report.html': formatBytes(statSync(join(out, 'report.html')).size),
});
