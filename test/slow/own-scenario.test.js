import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Server } from 'socket.io';
import { ROOT, cli, listen, read, study, tempFile } from '../support/harness.js';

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
