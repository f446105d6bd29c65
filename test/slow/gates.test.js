import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { test } from 'node:test';
import { report } from '../../lib/index.js';
import { OWN_SERVER, cli, launch, ownServer, study, until } from '../support/harness.js';

test('--abort-on-fail ends a long run on a slow server, lets the clients leave, and exits 99 then and later', async (t) => {
  const server = await ownServer(t, { deliveryDelayMs: 300 });
  const { code, summary, trial, out } = await cli([
    ...[`--url=${server.url}`, '-n', '4', '--scenario=broadcast', '--message-rate=10', '--duration=60s'],
    ...['--repeat=3', '--abort-on-fail', '--threshold=delivery.p99<100ms', '--threshold=delivery.count>5000'],
  ]);
  assert.equal(code, 99);
  assert.equal(summary.trials.length, 1);
  assert.ok(trial.durationMs < 20_000);
  assert.match(
    summary.verdict.text,
    /^Failed: the run ended early, .* trial 1 of 3, because delivery\.p99<100ms was broken/,
  );
  assert.deepEqual(
    summary.thresholds.map(({ verdict }) => verdict),
    ['failed', 'unclear'],
  );
  await until(async () => (await server.books()).online === 0);
  assert.equal((await launch(['report', out, '--threshold=errorRate<1%']).done).code, 99);
});

test('a slow start that the whole run makes up for is not aborted', async (t) => {
  const { url } = await ownServer(t, { stall: { at: 2, ms: 700 } });
  const { summary } = await study({
    url,
    n: 40,
    c: 1,
    duration: '1s',
    abortOnFail: true,
    threshold: 'roundtrip.p90<600ms',
  });
  assert.ok(summary.trials[0].latencyMs.roundtrip.max > 600);
  assert.deepEqual([summary.verdict.passed, summary.aborted], [true, null]);
});

test('a threshold that only a finished trial can break spares the other trials', async () => {
  const threshold = 'roomUpdates.messages>1000';
  const { summary } = await study({ n: 3, tweak: 'stock,dedupe', abortOnFail: true, threshold });
  assert.deepEqual(summary.aborted, { expression: threshold, variant: 'stock', trial: 1, atMs: null });
  assert.deepEqual(
    summary.thresholds.map(({ verdict }) => verdict),
    ['failed', 'unclear'],
  );
  assert.equal(summary.trials.length, 1);
});

test('a server that dies is not started again for the later trials, and its death is reported as such', async () => {
  const serverCmd = `node ${OWN_SERVER} '{"exitAt":4}'`;
  const options = { serverCmd, n: 6, c: 1, abortOnFail: true, threshold: 'errorRate<1%' };
  const { summary } = await study({ ...options, repeat: 3 });
  assert.deepEqual([summary.trials.length, summary.aborted.atMs], [1, null]);
  assert.match(summary.findings.join(' '), /SERVER_DIED|exited with code 3/);
  const { summary: single } = await study(options);
  assert.deepEqual([single.status, single.aborted], ['failed', null]);
});

test('a search cuts short the counts that fail, and still finds the capacity', async (t) => {
  const { url } = await ownServer(t, { loginDelayMs: 1500, slowAbove: 2 });
  const options = {
    url,
    n: 2,
    duration: '1s',
    settle: '100ms',
    threshold: 'roundtrip.max<1s',
    abortOnFail: true,
  };
  const { summary } = await study(options, 'capacity');
  assert.deepEqual([summary.capacity.clients, summary.capacity.limitedBy], [2, 'roundtrip.max<1s']);
  assert.deepEqual(
    summary.trials.map(({ status }) => status),
    ['complete', 'interrupted', 'interrupted'],
  );
  assert.deepEqual([summary.verdict.passed, summary.aborted], [true, null]);
});

test('a run keeps the figures of its --baseline, and one with another load starts nothing', async () => {
  const { out: baseline } = await study({ n: 6, tweak: 'dedupe', repeat: 2 });
  const gate = [`--baseline=${baseline}`, '--repeat=2', '--threshold=roomUpdates.messages<baseline+20%'];
  const refused = await cli(['-n', '7', ...gate]);
  assert.equal(refused.code, 2);
  assert.match(refused.stderr, /another load: --no-of-connection was 6 there and is 7 here/);

  const { code, summary, out } = await cli(['-n', '6', ...gate]);
  assert.equal(code, 99);
  rmSync(baseline, { recursive: true });
  assert.deepEqual((await report(out)).thresholds, summary.thresholds);
  assert.equal((await report(out, { threshold: 'server.memory<baseline+200%' })).verdict.passed, true);
});
