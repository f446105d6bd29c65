import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clientsAt, legsOf, parseStages } from '../../lib/plan/stages.js';
import { between, ownServer, read, study, tempFile, until } from '../support/harness.js';

const SHAPE = '2s:40,1s:40,1s:100,1s:100,2s:0';
const lossOf = ({ stages }) => stages.map(({ messages }) => messages?.lossRate ?? 0);

for (const workers of [1, 2]) {
  test(`the server's own count follows a ramp, a spike and a fall, with no loss, on ${workers} worker(s)`, async (t) => {
    const { url, books } = await ownServer(t);
    let isOver = false;
    const running = study({ url, scenario: 'broadcast', roomSize: 30, stage: SHAPE, workers });
    running.finally(() => (isOver = true));
    const readings = [];
    await until(async () => readings.push([performance.now(), (await books()).online]) && isOver);
    const { trial, summary } = await running;
    assert.equal(summary.verdict.passed, true, summary.verdict.text);
    assert.deepEqual(lossOf(trial), [0, 0, 0, 0, 0]);
    assert.equal(trial.messages.delivered, trial.messages.expected);

    const legs = legsOf(parseStages(SHAPE));
    const startedAt = readings.find(([, online]) => online >= 20)[0] - 1000;
    const offs = readings
      .filter(([at]) => at > startedAt)
      .map(([at, online]) => Math.abs(online - clientsAt(legs, at - startedAt)));
    assert.ok(offs.filter((off) => off > 5).length < offs.length / 10, offs.map(Math.round).join());
    assert.deepEqual([(await books()).peakOnline, (await books()).online], [100, 0]);
  });

  test(`a server that drops every tenth message reads as 10% in every stage, on ${workers} worker(s)`, async (t) => {
    const { url } = await ownServer(t, { deliveryDelayMs: 1, dropEvery: 10 });
    const stage = '2s:20,2s:20,2s:0';
    const { trial, summary } = await study({
      url,
      scenario: 'broadcast',
      messageRate: 10,
      stage,
      stay: '3s',
      workers,
    });
    between(trial.messages.lossRate, 0.09, 0.11);
    for (const loss of lossOf(trial)) between(loss, 0.07, 0.13);
    assert.match(summary.verdict.text, /^Failed: .* were lost/);
    assert.match(
      summary.findings.join('\n'),
      /at 10 clients or fewer.*did not come right.*nearly every second/,
    );
  });
}

test('those who leave a server that delivers 1.5 s late are not counted as loss', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 1500 });
  const stage = '1s:12,3s:12,1s:0';
  const { trial } = await study({
    url,
    scenario: 'broadcast',
    messageRate: 5,
    stage,
    stay: '4s',
    workers: 2,
  });
  assert.ok(trial.messages.delivered > 100);
  assert.deepEqual([trial.messages.lost, trial.messages.queued], [0, 0]);
});

test('a server that slows only above 60 clients shows that in those stages alone, and recovers', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 700, slowAbove: 60 });
  const stage = '1s:30,2s:30,3s:90,2s:90,1s:30,3s:30';
  const { trial, summary } = await study({ url, scenario: 'broadcast', roomSize: 10, stage });
  assert.deepEqual(
    trial.stages.map(({ latencyMs }) => latencyMs.delivery?.p95 > 600),
    [false, false, true, true, true, false],
  );
  assert.match(summary.verdict.text, /turned slow between [57]0 and [79]0 clients, and it recovered/);
  assert.match(
    summary.findings[0],
    /in stage 3: the p95 of delivery rose.*It recovered as soon as the load fell/,
  );
});

test('a server that stays slow after the spike is not said to have recovered', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 700, slowAbove: 20, staysSlow: true });
  const { summary } = await study({ url, scenario: 'broadcast', stage: '2s:10,1s:30,1s:30,1s:10,4s:10' });
  assert.match(summary.verdict.text, /it did not come right/);
});

test('where only the joins were slow and nobody joins afterwards, recovery cannot be told', async (t) => {
  const { url } = await ownServer(t, { loginDelayMs: 700, slowAbove: 10 });
  const { summary } = await study({ url, stage: '4s:30,1s:5,2s:5' });
  assert.match(summary.findings[0], /Too little happened afterwards.*Add --stay/);
  assert.doesNotMatch(summary.findings[0], /Add a last stage/);
});

test('deliveries are said to have recovered, though nobody joined afterwards', async (t) => {
  const { url } = await ownServer(t, { loginDelayMs: 1100, deliveryDelayMs: 700, slowAbove: 15 });
  const { summary } = await study({ url, scenario: 'broadcast', stage: '1s:10,1s:30,3s:30,1s:8,3s:8' });
  assert.match(summary.verdict.text, /, and delivery recovered/);
  assert.match(summary.findings[0], /Too few clients joined afterwards.*Add --stay/);
});

test('messages among those who got in do not show that refused joins have recovered', async (t) => {
  const { url } = await ownServer(t, { rtc: { roomMaxConnection: 12 } });
  const { summary } = await study({ url, scenario: 'broadcast', stage: '2s:20,3s:20' });
  const finding = summary.findings.find((text) => /first went wrong/.test(text));
  assert.match(finding, /between 10 and 20 clients.*Too little happened afterwards.*--stay/);
});

test('a join that times out counts in the stage in which it began', async (t) => {
  const { url } = await ownServer(t, { loginDelayMs: 60_000, slowAbove: 5 });
  const { summary, trial } = await study({ url, stage: '1s:4,1s:10,1s:2,3s:2', timeout: '2s' });
  assert.deepEqual(
    trial.stages.map(({ errorRate }) => errorRate > 0),
    [false, true, false, false],
  );
  assert.match(summary.findings.join('\n'), /between 4 and 10 clients, 1 s into the trial in stage 2/);
});

test('a run that was ended early leads to a diagnosis, and asks for no more stages', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 700 });
  const gate = { threshold: 'delivery.p95<200ms', abortOnFail: true };
  const { summary, out } = await study({ url, scenario: 'broadcast', stage: '1s:10,15s:10,1s:0', ...gate });
  assert.match(read(out, 'report.md'), / diagnose /);
  assert.match(summary.findings.join('\n'), /The trial ended before it could show/);
  assert.doesNotMatch(summary.findings.join('\n'), /Add a last stage/);
});

test('a server that freezes fails the run, though everyone leaves', async (t) => {
  const { url } = await ownServer(t, { spin: { afterMs: 2000, ms: 12_000 } });
  const { trial } = await study({ url, stage: '500ms:5,2s:5,500ms:0', timeout: '2s' });
  assert.match(trial.failure, /stopped answering/);
});

for (const scenario of ['join', 'avatars', 'call', 'presence', 'churn', 'echo']) {
  test(`${scenario} runs through stages with turnover, with no error and no loss`, async () => {
    const pace = ['call', 'presence'].includes(scenario) && { messageRate: 4 };
    const { trial, summary } = await study({
      scenario,
      stage: '1s:10,2s:10,1s:4',
      stay: '2s',
      workers: 2,
      ...pace,
    });
    assert.equal(summary.verdict.passed, true, summary.findings.join('\n'));
    assert.deepEqual([trial.errors, trial.clients.joined, trial.counters.rejoins.count > 2], [[], 10, true]);
    const timer = { avatars: 'delivery', presence: 'delivery', call: 'call', echo: 'echo' }[scenario];
    assert.ok(trial.stages[1].latencyMs[timer ?? 'roundtrip'].count > 0);
  });
}

test('--stay gives turnover without stages too', async () => {
  const { trial } = await study({ scenario: 'broadcast', n: 8, messageRate: 5, duration: '3s', stay: '2s' });
  assert.deepEqual([trial.stages, trial.messages.lossRate, trial.rosters.wrong], [null, 0, 0]);
  assert.ok(trial.counters.rejoins.count > 2);
});

test("a user's scenario that keeps its list of members, or writes to one of them, reads no loss", async () => {
  const scenario = tempFile(
    'notes.js',
    `export const defaults = { 'message-rate': 10 };
    export default async function (user) {
      const { client, members } = user;
      client.onStamp('all', user.received);
      client.onStamp('one', user.received);
      await user.pace(async (plannedAt) => {
        const peer = members.find(({ id }) => id !== client.id);
        await Promise.all([
          client.broadcast('all', { stamp: user.stamp(plannedAt, members.length - 1) }),
          peer && client.sendTo(peer.id, 'one', { stamp: user.stamp(plannedAt, 1) }),
        ]);
      });
    }`,
  );
  const { trial } = await study({ scenario, stage: '1s:10,2s:10,1s:0', stay: '2s' });
  assert.ok(trial.messages.expected > 200);
  assert.deepEqual([trial.messages.delivered, trial.errors], [trial.messages.expected, []]);
});
