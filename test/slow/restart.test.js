import assert from 'node:assert/strict';
import { test } from 'node:test';
import { eventServer, problemsOf } from '../support/events.js';
import { ROOT, between, study, tempFile } from '../support/harness.js';

const DEPLOY = {
  scenario: 'broadcast',
  n: 20,
  roomSize: 5,
  messageRate: 4,
  duration: '9s',
  restartAt: '2s',
  timeout: '5s',
};

test('everyone comes back to a healthy server, and what is sent afterwards is judged again', async () => {
  for (const more of [{}, { workers: 2, roomSize: undefined }]) {
    const { summary, trial } = await study({
      ...eventServer({ again: { startMs: 1000 } }),
      ...DEPLOY,
      duration: '12s',
      ...more,
    });
    const { restart, messages, clients, rosters, server } = trial;
    assert.deepEqual(
      [
        problemsOf(summary),
        restart.returned,
        restart.failedWhenUp,
        messages.lost,
        rosters.wrong,
        clients.dropped,
      ],
      [[], 20, 0, 0, 0, 0],
    );
    between(restart.downMs, 1000, 3500);
    between(restart.recoveryMs, restart.downMs, restart.downMs + 6000);
    between(restart.stormMs, 0, 1000);
    between(restart.attempts, 21, 80);
    const perSecond = 20 * 4 * (more.workers ? 19 : 4);
    between(messages.expected / perSecond, 10 - restart.recoveryMs / 1000, 11.2 - restart.recoveryMs / 1000);
    assert.equal(server.processes.length, 2);
  }
});

test('the bundled server is restarted too, under each kind of load', async () => {
  for (const load of [
    { scenario: 'avatars', roomSize: 4, duration: '8s' },
    { scenario: 'call', duration: '8s', transport: 'polling' },
    { scenario: 'churn', duration: '8s', stay: '1s' },
    { scenario: 'broadcast', n: undefined, stage: ['1s:8', '7s:16'] },
  ]) {
    const { summary, trial } = await study({ n: 8, restartAt: '2s', timeout: '5s', ...load });
    assert.deepEqual([load, summary.verdict.passed, trial.errors], [load, true, []]);
    assert.equal(trial.restart.returned, trial.restart.clients);
    between(trial.restart.recoveryMs, trial.restart.downMs, 12_000);
  }
});

test('clients who never return fail the run', async () => {
  const { summary, trial } = await study({
    ...eventServer({ again: { cap: 15 } }),
    ...DEPLOY,
    timeout: '1s',
  });
  assert.deepEqual(
    [
      summary.verdict.passed,
      summary.problems[0].id,
      trial.restart.returned,
      trial.restart.recoveryMs,
      trial.clients.failed,
    ],
    [false, 'not-back', 15, null, 5],
  );
});

test("Socket.IO's client stays away after a shutdown that disconnects it, unless the app reconnects", async () => {
  const server = tempFile(
    'server.mjs',
    `import { Server } from '${ROOT}node_modules/socket.io/wrapper.mjs';
    import { createServer } from 'node:http';
    const io = new Server(createServer().listen(process.env.PORT, '127.0.0.1'));
    process.on('SIGTERM', () => (io.disconnectSockets(), setTimeout(process.exit, 200)));`,
  );
  for (const [more, returned] of [
    ['', 0],
    ['export const reconnect = { always: true, firstMs: 200 };', 4],
  ]) {
    const protocol = tempFile('protocol.mjs', `export const transport = 'socket.io';${more}`);
    const { summary, trial } = await study({
      serverCmd: `node ${server}`,
      protocol,
      n: 4,
      duration: '3s',
      restartAt: '1s',
    });
    assert.deepEqual([trial.restart.returned, summary.verdict.passed], [returned, returned > 0]);
  }
});

test('rooms that never come right, and a server that does not start again, fail the run', async () => {
  const silent = await study({ ...eventServer({ again: { isSilent: true } }), ...DEPLOY, timeout: '1s' });
  assert.deepEqual([silent.summary.problems[0].id, silent.trial.restart.recoveryMs], ['rosters', null]);
  const broken = await study({ ...eventServer({ again: { startMs: 'never' } }), ...DEPLOY });
  assert.deepEqual(
    [broken.trial.errors.map(({ code }) => code), broken.trial.restart.downMs, broken.summary.verdict.passed],
    [['SERVER_DIED'], null, false],
  );
});

test('diagnose finds the count at which the storm is the limit, and the code behind it', async () => {
  const options = {
    ...eventServer({ loginMs: 80 }),
    n: 30,
    c: 1,
    duration: '2s',
    restartAt: '1s',
    maxConnections: 60,
    roomSize: 5,
  };
  const { summary } = await study(options, 'diagnose');
  assert.equal(problemsOf(summary)[0], 'storm: cpu');
  between(summary.capacity.clients, 15, 55);
  const [top] = summary.trials.find(({ role }) => role === 'profile').diagnosis.functions;
  assert.deepEqual([top.file, top.event], ['test/support/event-server.js', 'join']);
});

test("the new server's traffic is tested even when the recovery outlasts the duration", async () => {
  for (const [again, passed] of [
    [{ dropKind: 'broadcast', dropEvery: 1 }, false],
    [{}, true],
  ]) {
    const { summary, trial } = await study({
      ...eventServer({ again: { startMs: 2000, ...again } }),
      ...DEPLOY,
      duration: '3s',
      timeout: '2s',
    });
    assert.deepEqual([summary.verdict.passed, trial.messages.lost], [passed, passed ? 0 : 20 * 4 * 4 * 2]);
  }
});

test('a client whose last attempt is slow is either back or not, and never a clean pass', async () => {
  const server = eventServer(
    { again: { loginMs: 700 } },
    'export const reconnect = { firstMs: 100, mostMs: 100 };',
  );
  const { summary, trial } = await study({ ...server, n: 6, duration: '2s', restartAt: '1s', timeout: '3s' });
  assert.equal(summary.problems.length > 0, true);
  // The logins keep the new server busy, which is no time that it was down.
  between(trial.restart.downMs, 0, 1000);
  assert.equal(trial.restart.recoveryMs === null, trial.restart.returned < 6);
});
