import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Server } from 'socket.io';
import { ROOT, between, cli, listen, ownServer, read, study, tempFile } from './support/harness.js';

test('a server that delivers after 100 ms and drops every tenth reads as 100 ms and 10%', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 100, dropEvery: 10 });
  const { trial, summary } = await study({
    url,
    scenario: 'broadcast',
    n: 6,
    messageRate: 10,
    duration: '1s',
    threshold: 'lossRate<5%',
  });
  assert.deepEqual(
    [trial.messages.expected, trial.messages.delivered, trial.rates.messages.asked],
    [300, 270, 60],
  );
  between(trial.latencyMs.delivery.p50, 100, 125);
  between(trial.latencyMs.ack.p50, 0, 25);
  assert.equal(summary.thresholds[0].passed, false);
});

describe('the bundled scenarios', { concurrency: 2 }, () => {
  test('broadcast follows the rooms that a tweak makes, and sees duplicates', async () => {
    const twice = tempFile(
      'twice.mjs',
      `export default ({ easyrtc: { events } }) => events.on('emitEasyrtcMsg', (...args) => [1, 2].forEach(() => events.emitDefault('emitEasyrtcMsg', ...args)));`,
    );
    const { trial } = await study({
      scenario: 'broadcast',
      tweak: `rooms:size=3+${twice}`,
      n: 6,
      messageRate: 4,
      duration: '500ms',
    });
    assert.deepEqual(trial.messages, {
      expected: 24,
      delivered: 24,
      duplicated: 24,
      reordered: 0,
      lossRate: 0,
    });
  });

  test('presence is seen by the whole room, late under coalesce and never under silent', async () => {
    const { summary } = await study({
      scenario: 'presence',
      tweak: 'stock,coalesce:window=300ms,silent',
      repeat: 1,
      n: 5,
      messageRate: 10,
      duration: '500ms',
    });
    const [stock, coalesce, silent] = summary.trials;
    assert.deepEqual(
      summary.trials.map(({ messages }) => messages.delivered),
      [100, 100, 0],
    );
    assert.deepEqual(
      [stock.latencyMs.presence.count, stock.roomUpdates.messages, silent.messages.lossRate],
      [25, 120, 1],
    );
    assert.ok(coalesce.latencyMs.presence.max > 250);
  });

  test('call sets up pairs, or a full mesh', async () => {
    const options = { scenario: 'call', n: 5, messageRate: 4, duration: '500ms' };
    const [pairs, mesh] = [
      await study({ ...options, server: 'easyrtc' }),
      await study({ ...options, mesh: true }),
    ];
    assert.deepEqual([pairs.trial.latencyMs.call.count, mesh.trial.counters.calls.count], [4, 20]);
    assert.deepEqual([...pairs.trial.errors, ...mesh.trial.errors], []);
    assert.ok(mesh.trial.generator.bytesRead > 20 * 2 * 6000);
  });

  test('reconnect times the return of every roster', async () => {
    const { trial, summary } = await study({ scenario: 'reconnect', n: 40, workers: 2 });
    assert.deepEqual(
      [trial.latencyMs.recovery.count, trial.rosters.checked, trial.rosters.wrong, trial.clients.dropped],
      [40, 40, 0, 0],
    );
    assert.match(summary.findings.join(), /every roster was right again/);
  });

  test('avatars join after the login and deliver every pose', async () => {
    const { trial } = await study({ scenario: 'avatars', n: 8, roomSize: 4, duration: '1s' });
    assert.deepEqual(
      [
        trial.messages.expected,
        trial.messages.delivered,
        trial.roomUpdates.messages,
        trial.latencyMs.roomJoin.count,
      ],
      [360, 360, 12, 8],
    );
  });

  test('churn tells a server that keeps memory per visitor from one that does not', async () => {
    const leak = tempFile(
      'leak.mjs',
      `const kept = []; export default ({ io }) => io.on('connection', () => kept.push(Buffer.alloc(100_000, 1)));`,
    );
    const { summary } = await study({
      scenario: 'churn',
      tweak: `stock,${leak}`,
      repeat: 1,
      n: 10,
      stay: '200ms',
      duration: '4s',
    });
    const [clean, leaky] = summary.trials.map(({ retention }) => retention);
    assert.deepEqual([clean.suspected, leaky.suspected], [false, true]);
    between(leaky.bytesPerVisit, 80e3, 130e3);
    assert.ok(leaky.afterBytes - leaky.beforeBytes > 90e3 * leaky.visits);
    assert.equal(summary.trials[0].latencyMs.roundtrip.count, 10 + clean.visits);
  });
});

describe("a user's own scenario", { concurrency: 2 }, () => {
  test("the docs' example runs against a plain Socket.IO server, in a namespace", async (t) => {
    const scenario = join(ROOT, 'docs/examples/chat.js');
    assert.ok(read(scenario).split('\n').length < 25);
    const http = createServer();
    const chat = new Server(http).of('/chat');
    chat.on('connection', (socket) => {
      socket.on('enter', (room, done) => done(socket.join(room)));
      socket.on('say', ({ room, text }) => chat.to(room).emit('said', text));
    });
    const url = await listen(t, http);
    const { code, trial } = await cli([
      `--url=${url}/chat`,
      `--scenario=${scenario}`,
      '-n',
      '4',
      '--duration=1s',
      '--threshold=chat.p95<5s',
      '--threshold=lines==8',
    ]);
    assert.deepEqual(
      [code, trial.latencyMs.chat.count, trial.roomUpdates.messages, trial.rosters],
      [0, 8, null, null],
    );
    assert.equal((await study({ url, namespace: 'none', scenario })).trial.errors[0].code, 'BAD_NAMESPACE');
  });

  test('a login may be confirmed by an event, and has a deadline on the bare socket', async (t) => {
    const http = createServer();
    new Server(http).on('connection', (socket) =>
      socket.on('hello', (index) => index > 0 && socket.emit('welcome')),
    );
    const scenario = tempFile(
      'event.mjs',
      `export const login = ({ client: { socket }, index }) => new Promise((done) => socket.emit('hello', index).on('welcome', done));`,
    );
    const { trial } = await study({ url: await listen(t, http), scenario, n: 3, timeout: '1s' });
    assert.deepEqual(
      [trial.clients.joined, trial.errors.map(({ stage, code }) => `${stage} ${code}`)],
      [2, ['auth TIMEOUT']],
    );
  });

  test('the seed repeats its random choices, on any number of workers', async () => {
    const scenario = tempFile(
      'dice.mjs',
      `export default ({ count, random }) => count('sum', Math.floor(random() * 1e6));`,
    );
    const sum = async (seed, workers) =>
      (await study({ scenario, n: 5, seed, workers })).trial.counters.sum.count;
    const first = await sum(7, 1);
    assert.equal(await sum(7, 2), first);
    assert.notEqual(await sum(8, 1), first);
  });

  const faults = {
    'in its function': ['export default function () {\n\n  null.boom;\n}', 1],
    'in a timer': [
      'export default ({ sleep }) => {\n\n  setTimeout(() => null.boom);\n  return sleep(5000);\n};',
      1,
    ],
    'of syntax': ['export default function () {\n\n  let let;\n}', 2],
  };
  for (const [where, [source, exitCode]] of Object.entries(faults)) {
    test(`an exception ${where} is reported with its file and line`, async () => {
      const { code, stdout, stderr } = await cli([`--scenario=${tempFile('faulty.mjs', source)}`, '-n', '2']);
      assert.equal(code, exitCode);
      assert.match(stdout + stderr, /faulty\.mjs:3\)/);
    });
  }

  test('a function that ignores the signal does not hang the run', async () => {
    const scenario = tempFile('stuck.mjs', 'export default () => new Promise(() => {});');
    const { trial } = await study({ scenario, n: 2, duration: '100ms', timeout: '1s' });
    assert.deepEqual(
      [trial.clients.failed, trial.errors[0].stage, trial.errors[0].code],
      [2, 'scenario', 'TIMEOUT'],
    );
  });
});
