import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { buildPlan } from '../lib/plan/plan.js';
import { clientsAt, legsOf, parseStages, slicesOf, spansOf } from '../lib/plan/stages.js';
import { study, tempFile } from './support/harness.js';

const anyStages = fc.array(fc.tuple(fc.nat(100_000), fc.nat(60)), { minLength: 1, maxLength: 6 });

test('at any moment, as many clients are within a span as the line says', () => {
  fc.assert(
    fc.property(anyStages, fc.double({ min: 0, max: 0.999, noNaN: true }), (stages, share) => {
      const legs = legsOf(stages);
      const atMs = share * legs.at(-1).toMs;
      const online = [...Array(60).keys()].filter((index) =>
        spansOf(legs, index).some(([from, to]) => from <= atMs && atMs < to),
      );
      assert.ok(Math.abs(online.length - clientsAt(legs, atMs)) <= 0.5 + 1e-6);
    }),
  );
});

test('the slices cover the stages without a gap, and what is typed is read back', () => {
  fc.assert(
    fc.property(anyStages, (stages) => {
      const lengths = stages.map(() => 0);
      for (const { stage, fromMs, toMs } of slicesOf(legsOf(stages))) lengths[stage] += toMs - fromMs;
      assert.deepEqual(
        lengths.map(Math.round),
        stages.map(([ms]) => ms),
      );
      assert.deepEqual(parseStages(stages.map(([ms, clients]) => `${ms}ms: ${clients}`).join(', ')), stages);
    }),
  );
});

test('stages that cannot work are refused with the remedy', async () => {
  const refusals = [
    [{ stage: '100' }, /expected DURATION:CLIENTS/],
    [{ stage: '30:100' }, /a duration with a unit/],
    [{ stage: '10s:0' }, /at least one client/],
    [{ stage: ['1s:5', '0s:50'] }, /must last/],
    [{ stage: ['20h:5', '5h:5'] }, /24 hours/],
    [{ stage: '1s:5', n: 5 }, /in place of --no-of-connection/],
    [{ stage: '1s:5', scenario: 'reconnect' }, /act in step.*drop --stage/],
    [{ stay: '1s' }, /add --duration or --stage/],
  ];
  for (const [options, message] of refusals) await assert.rejects(buildPlan('run', options), message);
  await assert.rejects(buildPlan('capacity', { stage: '1s:5' }), /does not apply to capacity/);
});

test("a flag's stages set aside a plan's count, and a flag's count a plan's stages", async () => {
  const [staged] = (await buildPlan('run', { plan: tempFile('a.yaml', 'n: 7\nduration: 3s'), stage: '1s:5' }))
    .variants;
  assert.deepEqual([staged.connections, staged.durationMs, staged.stages], [5, 1000, [[1000, 5]]]);
  const [plain] = (await buildPlan('run', { plan: tempFile('b.yaml', 'stage: [1s:5, 2s:0]'), n: 9 }))
    .variants;
  assert.deepEqual([plain.connections, plain.stages], [9, null]);
});

test('clients act while others come and go, and each stage has its own results', async () => {
  const { trial, summary } = await study({
    scenario: 'broadcast',
    messageRate: 10,
    stage: ['1s:10', '1500ms:10', '1s:0'],
    stay: '2s',
    seed: 1,
  });
  assert.equal(summary.verdict.passed, true, summary.verdict.text);
  assert.deepEqual(
    trial.stages.map(({ durationMs, clients, errorRate, messages }) => [
      durationMs,
      clients,
      errorRate,
      messages.lossRate,
    ]),
    [
      [1000, 10, 0, 0],
      [1500, 10, 0, 0],
      [1000, 0, 0, 0],
    ],
  );
  const counts = trial.stages.map(({ latencyMs }) => latencyMs.delivery.count);
  assert.equal(counts[0] + counts[1] + counts[2], trial.messages.expected);
  assert.ok(trial.counters.rejoins.count > 2);
});
