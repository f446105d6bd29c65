import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { test } from 'node:test';
import { PLANTED } from '../../bench/servers/index.js';
import { OWN_SERVER, between, cli, read, study, tempFile } from '../support/harness.js';
import { WS_SERVER, diagnose, talkTo, target } from '../support/targets.js';

for (const { name, options, cause, isFoundIn } of PLANTED) {
  test(`the ${name} server gets ${cause}`, async () => {
    const { trial, summary, out } = await study(options);
    assert.ok(isFoundIn(trial), JSON.stringify([trial.failure, trial.diagnosis, trial.retention]));
    const [top] = trial.diagnosis.functions;
    if (!['pool', 'healthy', 'leak'].includes(name))
      assert.ok(summary.findings.join().includes(`${top.file}:${top.line}`));
    if (name === 'pool')
      between(trial.diagnosis.events.find((each) => each.name === 'easyrtcAuth').replyMs, 250, 1000);
    if (name === 'leak')
      assert.deepEqual(
        [summary.problems[0].cause.id, summary.next.id, trial.diagnosis.holders[0].file],
        ['leak', 'change-server', top.file],
      );
    if (name === 'scan') {
      const { count, cpuMs } = trial.diagnosis.events.find((each) => each.name === 'easyrtcMsg');
      between((count * cpuMs) / 1000 / trial.server.cpuSeconds, 0.5, 1.4);
    }
    assert.match(read(out, 'report.html'), /class="flame"/);
  });
}

test('diagnose names what holds the memory of a leak that limits no count', async () => {
  const { options } = PLANTED.find(({ name }) => name === 'leak');
  const { summary } = await study({ ...options, profile: undefined, maxConnections: options.n }, 'diagnose');
  const { diagnosis } = summary.trials.find(({ role }) => role === 'profile');
  assert.deepEqual(
    [summary.problems.map(({ id }) => id), summary.next.id, diagnosis.holders[0].file],
    [['leak'], 'change-server', 'bench/servers/leak.js'],
  );
});

test("EasyRTC's own costs are told apart, behind listeners that only pass them on", async () => {
  const { options } = PLANTED.find(({ name }) => name === 'healthy');
  const { serverCmd } = options;
  const joins = await study({ serverCmd, profile: true, n: 350, c: 20 });
  const poses = await study({ profile: true, server: 'easyrtc', scenario: 'avatars', n: 50, duration: '3s' });
  assert.deepEqual(
    [joins, poses].map(({ trial: { diagnosis } }) => `${diagnosis.cause} ${diagnosis.owner}`),
    ['cpu fan-out', 'cpu relay'],
  );
});

test('a server that other programs starve is not blocking, and the busy one of two workers is seen', async (t) => {
  const server = await target(t, { serverCmd: `nice -n 3 node ${WS_SERVER} spin 2`, profile: true });
  const ask = await talkTo(t, server);
  const hogs = Array.from({ length: availableParallelism() }, () =>
    spawn(process.execPath, ['-e', 'for (const end = Date.now() + 30000; Date.now() < end; );']),
  );
  t.after(() => hogs.forEach((hog) => hog.kill()));
  await ask(20);
  const before = await server.read(true);
  await ask(100);
  const after = await server.read(true);
  const { cause, functions, time } = await diagnose(server);
  assert.deepEqual([cause, functions[0].name, after.processes], ['cpu', 'spin', 2]);
  assert.ok(time.blocked < 0.05, JSON.stringify(time));
  between(
    (after.busiestCpuSeconds - before.busiestCpuSeconds) / (after.cpuSeconds - before.cpuSeconds),
    0.6,
    1.01,
  );
});

test('tweaks are compared on a server whose code was not touched', async () => {
  const flags = [`--server-cmd=node ${OWN_SERVER}`, '--tweak=stock,coalesce', '-n', '40', '--repeat=1'];
  const { code, summary, out } = await cli(flags);
  const [stock, coalesce] = summary.trials;
  assert.deepEqual(
    [code, stock.variant, stock.roomUpdates.messages, coalesce.rosters.wrong],
    [0, 'stock', 1560, 0],
  );
  between(coalesce.roomUpdates.messages, 1, 780);
  assert.doesNotMatch(read(out, 'report.html'), /class="flame"/);
});

test('two versions of a server take turns, under their labels', async () => {
  const commands = ['{}', '{"loginDelayMs":300}'].map((json) => `--server-cmd=node ${OWN_SERVER} '${json}'`);
  const { summary } = await cli([...commands, '--label=old', '--label=new', '-n', '5', '--repeat=2']);
  assert.deepEqual(
    summary.trials.map(({ variant, latencyMs }) => `${variant} ${latencyMs.auth.min >= 290}`),
    ['old false', 'new true', 'new true', 'old false'],
  );
});

for (const [what, source] of [
  ['waits for ever at its top level', '\nawait new Promise(() => {});'],
  ['spins at its top level', '\nfor (;;);'],
  [
    'exits at a login',
    "export default ({ easyrtc }) =>\n  easyrtc.on('authenticate', () => process.exit(0));",
  ],
  ['spins at a login', "export default ({ easyrtc }) =>\n  easyrtc.on('authenticate', () => { for (;;); });"],
]) {
  test(`a tweak that ${what} ends the run with its line`, async () => {
    const { code, trial } = await cli([
      `--tweak=${tempFile('tweak.mjs', source)}`,
      '-n',
      '2',
      '--timeout=6s',
    ]);
    assert.equal(code, 1);
    assert.match(trial.failure, /^The tweak .*tweak\.mjs:2\)/);
  });
}
