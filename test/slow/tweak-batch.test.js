import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { serverCommand } from '../../bench/real-servers/index.js';
import { ROOT, between, cli, read, study, tempFile } from '../support/harness.js';
import { WS_SERVER, talkTo, target } from '../support/targets.js';

const example = (name) => join(ROOT, `docs/examples/${name}.js`);
const WS_RELAY = example('websocket-server');
const WS_PROTOCOL = example('websocket-protocol');
const MESSAGES = { scenario: 'broadcast', n: 4, messageRate: 20, duration: '1s' };
const script = (source) =>
  `node ${tempFile('server.cjs', source.replace(/need\('/g, `require('${ROOT}node_modules/`))}`;

const SERVERS = {
  'a ws server in an ES module': { serverCmd: `node ${WS_RELAY}`, protocol: WS_PROTOCOL },
  'a cluster': {
    serverCmd: script(`const cluster = require('cluster');
      if (cluster.isPrimary) cluster.fork(); else import('${WS_RELAY}');`),
    protocol: WS_PROTOCOL,
  },
  'a worker thread': {
    serverCmd: script(`new (require('worker_threads').Worker)('${WS_RELAY}');`),
    protocol: WS_PROTOCOL,
  },
  'y-webrtc, which uses noServer': { serverCmd: serverCommand('y-webrtc'), protocol: 'y-webrtc' },
  PeerJS: { serverCmd: serverCommand('peerjs'), protocol: 'peerjs', scenario: 'echo' },
  'the bundled server': {},
  'the bundled server after an upgrade': { transport: 'upgrade' },
  'the bundled server on Socket.IO 2': { server: 'easyrtc' },
  'the bundled server under relay': { tweak: 'relay+batch:window=100ms' },
};

for (const [name, options] of Object.entries(SERVERS)) {
  test(`the agent batches ${name}, and nothing is lost`, async () => {
    const { trial, summary } = await study({ ...MESSAGES, tweak: 'batch:window=100ms', ...options });
    const { failure, errors, messages, latencyMs } = trial;
    assert.deepEqual([failure, errors], [null, []]);
    // An echo that is lost is an error.
    if (!latencyMs.echo) assert.deepEqual([messages.lossRate, messages.reordered], [0, 0]);
    between((latencyMs.delivery ?? latencyMs.echo).p95, 60, Infinity);
    assert.doesNotMatch(summary.findings.join(), /changed nothing/);
  });
}

const LISTEN = "const server = require('http').createServer().listen(process.env.PORT, '127.0.0.1');";
for (const [name, serverCmd, code, message] of [
  ['a server without ws', script(LISTEN), 'SERVER_START', /batch found no server of ws/],
  [
    'Socket.IO with polling alone',
    script(`${LISTEN} need('socket.io')(server, { transports: ['polling'] });`),
    'SERVER_START',
    /batch found no server of ws/,
  ],
  ['Socket.IO 1', script(`${LISTEN} need('socket.io-v1')(server);`), 'SERVER_START', /ws 7\.4 to 8/],
  ['a server out of reach', `NODE_OPTIONS= node ${WS_SERVER}`, 'NO_AGENT', /^--tweak needs/],
]) {
  test(`batch refuses ${name}`, async (t) => {
    const { ready } = await target(t, { serverCmd, tweak: 'batch' });
    await assert.rejects(ready, { code, message });
  });
}

test('batch refuses clients that poll, and says so when no client came through ws', async (t) => {
  await assert.rejects(target(t, { tweak: 'batch', transport: 'polling' }), /cannot serve long polling/);
  for (const hasClient of [true, false]) {
    const server = await target(t, { serverCmd: `node ${WS_SERVER}`, tweak: 'batch' });
    await server.ready;
    if (hasClient) await (await talkTo(t, server))();
    await server.read(true);
    await server.stop();
    assert.equal(/changed nothing/.test(server.notices.join()), !hasClient);
  }
});

test('diagnose tries batch on a relay whose writes are dear, and gives the line that deploys it', async () => {
  // Each write takes a millisecond more, in what a profile takes for Node's own code, so a small load is the limit.
  const serverCmd = script(`
    const slowed = (write) => function (...args) {
      for (const end = performance.now() + 1; performance.now() < end; );
      return write.apply(this, args);
    };
    const { prototype } = require('net').Socket;
    prototype._writeGeneric = require('vm').runInThisContext(String(slowed), 'node:slow')(prototype._writeGeneric);
    import('${example('socket-io-server')}');`);
  const { summary, out } = await cli([
    ...['diagnose', `--server-cmd=${serverCmd}`, `--protocol=${example('socket-io-protocol')}`],
    ...['--scenario=broadcast', '--message-rate=20', '--duration=3s', '-n', '6', '--max-connections=14'],
    '--threshold=delivery.p95<150ms',
  ]);
  const [stock, batched] = summary.capacities;
  assert.deepEqual([summary.problems[0].cause.id, summary.next.id], ['fan-out', 'install-tweak']);
  assert.ok(summary.next.args.includes('--tweak=batch:window=20ms') && batched.clients > stock.clients);
  assert.match(summary.next.text, /up to 20 ms.*batch\(\{ options: \{ window: 20 \} \}\)/);
  assert.match(read(out, 'record.ndjson'), /"libraries":\["socket\.io","ws"\]/);
});
