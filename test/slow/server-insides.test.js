import assert from 'node:assert/strict';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { WebSocket } from 'ws';
import { ROOT, between, certificate, read, study, tempFile, until } from '../support/harness.js';
import { target } from '../support/targets.js';

const protocol = join(ROOT, 'docs/examples/socket-io-protocol.js');

for (const kind of ['ws', 'wss', 'socket.io']) {
  test(`what ${kind} queues for a client that does not read is counted, until it reads`, async (t) => {
    const files = kind === 'wss' ? Object.values(await certificate()) : [];
    const script = join(ROOT, 'test/support/sending-server.cjs');
    const server = await target(t, { serverCmd: [process.execPath, script, kind, ...files].join(' ') });
    const { port } = new URL((await server.ready).origin);
    const url = `${kind === 'wss' ? kind : 'ws'}://127.0.0.1:${port}/socket.io/?EIO=4&transport=websocket`;
    const socket = new WebSocket(url, { ca: files[1] && read(files[1]) });
    t.after(() => socket.terminate());
    await once(socket, kind === 'socket.io' ? 'message' : 'open');
    if (kind === 'socket.io') {
      socket.send('40');
      await once(socket, 'message');
    }
    const queued = async () => (await server.read(true)).queuedBytes;
    assert.equal(await queued(), 0);
    socket.pause();
    for (const _ of [1, 2]) socket.send('42["message"]');
    await until(async () => (await queued()) > 60e6);
    between(await queued(), 60e6, 81e6);
    socket.resume();
    await until(async () => (await queued()) === 0);
  });
}

/** @param {string} body of a Socket.IO server, which has `io` and `cluster` */
const serverCmd = (body, workers = 0) =>
  `${process.execPath} ${tempFile(
    'server.cjs',
    `const cluster = require('cluster');
    if (cluster.isPrimary && ${workers}) for (let at = 0; at < ${workers}; at++) cluster.fork();
    else {
      const { Server } = require(${JSON.stringify(join(ROOT, 'node_modules/socket.io'))});
      const io = new Server(require('http').createServer().listen(process.env.PORT, '127.0.0.1'));
      console.log('up and listening');
      ${body}
    }`,
  )}`;

test("a cluster's processes have figures of their own, which add up to the server's", async () => {
  const body = `const isHeavy = cluster.worker.id === 2;
    globalThis.ballast = Buffer.alloc(isHeavy ? 100e6 : 0, 1);
    io.on('connection', (socket) => socket.on('enter', (_, reply) => {
      for (const from = process.cpuUsage(); isHeavy && process.cpuUsage(from).user < 50_000; );
      reply([]);
    }));`;
  const { trial, out } = await study({
    serverCmd: serverCmd(body, 2),
    protocol,
    transport: 'websocket',
    n: 20,
    rate: 10,
  });
  const [light, heavy, ...others] = trial.server.processes.toSorted(
    (a, b) => a.peakRssBytes - b.peakRssBytes,
  );
  assert.deepEqual(others, []);
  between(heavy.peakRssBytes - light.peakRssBytes, 70e6, 130e6);
  assert.ok(heavy.cpuSeconds > 2 * light.cpuSeconds);
  between(heavy.cpuSeconds + light.cpuSeconds - trial.server.cpuSeconds, -0.011, 0.011);
  assert.match(read(out, 'report.md'), new RegExp(`\\| ${heavy.pid} \\|`));
  between(trial.server.peakQueuedBytes, 0, 10_000);
});

test('a problem quotes what the server said as it refused, without its secret or its start-up line', async () => {
  const body = `let count = 0;
    io.use((socket, next) => {
      if (++count <= 5) return next();
      console.log('no seat for ' + socket.id + ' in postgres://app:hunter22@db');
      next(new Error('no'));
    });
    io.on('connection', (socket) => socket.on('enter', (_, reply) => reply([])));`;
  const { summary, trial } = await study({ serverCmd: serverCmd(body), protocol, n: 12 });
  const text = 'no seat for # in postgres://***@db';
  assert.deepEqual(trial.log, {
    warnings: [],
    lines: [{ text, count: trial.clients.failed, isEstimate: false }],
    isSinceFailures: true,
  });
  assert.ok(summary.problems[0].text.includes(text));
  assert.equal(trial.server.processes.length, 1);
});
