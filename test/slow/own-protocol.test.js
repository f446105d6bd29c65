import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { buildPlan } from '../../lib/plan/plan.js';
import { ROOT, everyOutput, read, study, tempFile } from '../support/harness.js';
import { startCommand } from '../support/real-servers.js';
import { skip, startRedis, startWorker } from '../support/redis.js';

const example = (name) => join(ROOT, 'docs/examples', `${name}.js`);
const exampleServer = (t, kind, env) => startCommand(t, `node '${example(`${kind}-server`)}'`, env);
const TALK = { scenario: 'broadcast', n: 5, duration: '500ms', messageRate: 4 };

describe('a protocol of your own', { concurrency: 2 }, () => {
  test('the WebSocket example gets members, rosters and deliveries, and its refusals are counted', async (t) => {
    const protocol = example('websocket-protocol');
    assert.ok(read(protocol).split('\n').length < 40);
    const { url } = await exampleServer(t, 'websocket', { TOKEN: 'open-sesame' });
    const { trial, out } = await study({ protocol, url, credential: 'token=open-sesame', ...TALK });
    assert.deepEqual([trial.messages.expected, trial.messages.delivered], [40, 40]);
    assert.deepEqual([trial.rosters.checked, trial.rosters.wrong, trial.roomUpdates.messages], [5, 0, 15]);
    assert.doesNotMatch(everyOutput(out), /open-sesame/);
    assert.match((await study({ protocol, url, n: 1 })).trial.failure, /Cannot log in .*wrong token/);
  });

  test('what a module drops shows as loss and as wrong rosters', async (t) => {
    const deaf = read(example('websocket-protocol')).replace(/.*op === '(say|came)'\) connection.*/g, '');
    const { url } = await exampleServer(t, 'websocket');
    const { trial } = await study({
      protocol: tempFile('deaf.mjs', deaf),
      url,
      ...TALK,
      c: 1,
      timeout: '1s',
    });
    assert.deepEqual([trial.messages.lost, trial.rosters.wrong], [40, 4]);
  });

  test('the Socket.IO example has acks, and sets up calls', async (t) => {
    const protocol = example('socket-io-protocol');
    const { url } = await exampleServer(t, 'socket-io');
    const { trial } = await study({ protocol, url, ...TALK });
    assert.deepEqual([trial.messages.delivered, trial.latencyMs.ack.count], [40, 10]);
    const calls = await study({ protocol, url, ...TALK, scenario: 'call', transport: 'polling' });
    assert.deepEqual([calls.trial.counters.calls.count, calls.trial.errors], [4, []]);
  });

  test('a module that is not valid is refused with one message', async () => {
    for (const [source, message] of [
      ['export const login = () => {};', /export transport as 'websocket' or 'socket.io'/],
      ["export const transport = 'websocket', join = 5;", /export join as a function/],
      ["export const transport = 'websocket', heartbeat = { everyMs: 5 };", /export heartbeat as/],
      ["export const transport = 'websocket', broadcast = () => {};", /a function named receive/],
      ['export const transport = ;', /The protocol does not load: SyntaxError.*bad\.mjs:1/],
    ]) {
      const options = { protocol: tempFile('bad.mjs', source), url: 'localhost:1' };
      await assert.rejects(buildPlan('run', options), { name: 'UsageError', message });
    }
  });

  test('an exception in a module ends the run, and names its line', async (t) => {
    const { url } = await exampleServer(t, 'websocket');
    const hello = "export const login = (c) => (c.send({ op: 'hello' }), c.waitFor(() => true));";
    for (const source of [
      "export function login() { throw new Error('oops'); }",
      "export function query() { throw new Error('oops'); }",
      `${hello} export function receive() { throw new Error('oops'); }`,
      `${hello} export const heartbeat = { everyMs: 20, send() { throw new Error('oops'); } };`,
    ]) {
      const protocol = tempFile('throws.mjs', `export const transport = 'websocket';\n${source}`);
      const { trial } = await study({ protocol, url, n: 2, duration: '1s' });
      assert.deepEqual([trial.status, trial.errors.map(({ code }) => code)], ['failed', ['EXCEPTION']]);
      assert.match(trial.failure, /protocol threw: oops \(.*throws\.mjs:2\)/);
    }
  });

  test('a client hangs up after the silence that its heartbeat allows', async (t) => {
    const { url } = await exampleServer(t, 'websocket');
    const silent =
      "export const transport = 'websocket', heartbeat = { everyMs: 50, silenceMs: 300, send() {} };";
    const { trial } = await study({ protocol: tempFile('silent.mjs', silent), url, n: 2, duration: '2s' });
    assert.deepEqual([trial.errors[0].code, trial.clients.dropped], ['PING_TIMEOUT', 2]);
  });

  test('a worker runs it only when it is offered', { skip }, async (t) => {
    const protocol = example('websocket-protocol');
    const [{ url }, { url: redis }] = await Promise.all([exampleServer(t, 'websocket'), startRedis(t)]);
    const options = { protocol, url, redis, workers: 1, ...TALK };
    const bare = await startWorker(t, redis);
    assert.match((await study(options)).trial.failure, /has no protocol "websocket-protocol"/);
    await bare.child.stop();
    await startWorker(t, redis, [`--offer-protocol=${protocol}`]);
    assert.equal((await study(options)).trial.messages.delivered, 40);
  });
});
