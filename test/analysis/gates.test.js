import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { checkBaseline, takeBaseline } from '../../lib/analysis/compare/baseline.js';
import { gateTrials } from '../../lib/analysis/compare/gate.js';
import { Forecast } from '../../lib/analysis/judge/forecast.js';
import { weigh } from '../../lib/analysis/compare/relative.js';
import { ratioOf } from '../../lib/analysis/measure/statistics.js';
import { holds } from '../../lib/analysis/judge/thresholds.js';
import { seededRandom } from '../../lib/base/random.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { parseThreshold } from '../../lib/plan/thresholds.js';
import { Timer } from '../../lib/record/histogram.js';
import { renderJunit } from '../../lib/report/formats/junit.js';
import { renderMarkdown } from '../../lib/report/formats/markdown.js';
import { renderTerminal } from '../../lib/report/formats/terminal.js';
import { between } from '../support/harness.js';
import { addTrial, analyse, plannedRun } from '../support/synthetic.js';

const parse = (expression) => parseThreshold(expression, { timers: [], counters: [] });
const GATE = 'server.cpuSeconds<baseline+20%';

/** A run whose variants used these CPU seconds, trial by trial. */
async function runWith(options, ...costs) {
  const { run, plan } = await plannedRun({ n: 5, ...options });
  for (const [at, params] of plan.variants.entries())
    for (const cpuSeconds of costs[at]) addTrial(run, params, { roundtripOf: () => 10, cpuSeconds });
  return run;
}

test('a margin is a share of the baseline, or an amount in the unit of the metric', () => {
  const marginOf = (expression) => [parse(expression).factor, parse(expression).offset];
  fc.assert(
    fc.property(fc.integer({ min: 0, max: 99 }), fc.constantFrom('', ' '), (amount, gap) => {
      assert.deepEqual(marginOf(`auth.p95<baseline${gap}+${gap}${amount}%`), [(100 + amount) / 100, 0]);
      assert.deepEqual(marginOf(`auth.p95>Baseline${gap}-${amount}%`), [(100 - amount) / 100, 0]);
      assert.deepEqual(marginOf(`auth.p95<=baseline+${amount}s`), [1, 1000 * amount]);
    }),
  );
  for (const limit of ['<baseline*2', '<baseline+', '<baseline-100%', '==baseline', '<baseline+5MB'])
    assert.throws(() => parse(`auth.p95${limit}`), { name: 'UsageError' }, limit);
});

test("the gate's interval is the comparison's, and covers the truth though one side is far noisier", () => {
  const random = seededRandom(1, 1);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  const trials = (count, cost, noise) =>
    Array.from({ length: count }, () => cost * Math.exp(noise * normal()));
  let covered = 0;
  for (let round = 0; round < 2000; round++) {
    const [before, after] = [trials(10, 1, 0.02), trials(3, 1.5, 0.4)];
    const { interval, value } = weigh(before, after, parse(GATE), 'main').baseline;
    assert.deepEqual([interval[0] / value, interval[1] / value], ratioOf(before, after).interval);
    if (interval[0] <= 1.5 * value && 1.5 * value <= interval[1]) covered++;
  }
  between(covered / 2000, 0.93, 0.97);
});

test('an estimate past the limit fails however noisy it is, and the verdict agrees', () => {
  for (const [expression, before, after, verdict] of [
    [GATE, [1, 1.4, 0.7], [1.3, 0.8, 2], 'failed'],
    [GATE, [1, 1.4, 0.7], [1.3, 0.6, 1.5], 'unclear'],
    [GATE, [1], [1.1], 'unclear'],
    [GATE, [1], [1.5], 'failed'],
    [GATE, [1], [1.5, 1.52, 1.49], 'failed'],
    [GATE, [1, 1.01], [1.1, 1.11], 'passed'],
    [GATE, [], [1, 1], 'failed'],
    ['server.cpuSeconds<baseline-20%', [1, 1.01], [0.9, 0.91], 'failed'],
    ['throughput.bytesPerSecond>baseline-10%', [100, 101], [70, 71], 'failed'],
    ['throughput.bytesPerSecond>baseline-10%', [100, 101], [150, 151], 'passed'],
    ['roomUpdates.messages<=baseline', [270, 270, 270], [270, 270], 'passed'],
    ['roomUpdates.messages<=baseline', [270, 270, 270], [271, 271], 'failed'],
    ['errorRate<baseline+20%', [0, 0], [0, 0], 'passed'],
    ['errorRate<baseline+0.01', [0, 0], [0.1, 0.11], 'failed'],
  ]) {
    const result = weigh(before, after, parse(expression), 'main');
    assert.deepEqual(
      [result.verdict, result.passed],
      [verdict, verdict !== 'failed'],
      `${expression} ${after}`,
    );
  }
});

for (const [what, costs, trials, verdict] of [
  ['an unchanged branch', [1], 10, 'passed'],
  ['a branch that is always costly', [2], 10, 'failed'],
  ['a branch that costs six times as much on every second start', [1, 6], 20, 'failed'],
  ['a branch that settles after a noisy start', [0.7, 1.4, 1, 1, 1, 1, 1, 1, 1, 1], 16, 'passed'],
  ['a branch that stays noisy', [0.5, 2], 30, 'unclear'],
])
  test(`a gate measures until it can tell, up to its bound: ${what}`, async () => {
    const { run } = await plannedRun({
      n: 5,
      serverCmd: ['a', 'b'],
      label: ['main', 'branch'],
      threshold: GATE,
    });
    let starts = 0;
    for (const { params } of gateTrials(run)) {
      const cpuSeconds = params.server === 'main' ? 1 : costs[starts++ % costs.length];
      addTrial(run, params, { roundtripOf: () => 10, cpuSeconds });
    }
    const {
      thresholds,
      verdict: { passed },
    } = analyse([run]).summary;
    assert.deepEqual(
      [run.trials.length, thresholds[0].verdict, passed],
      [trials, verdict, verdict !== 'failed'],
    );
  });

test('the first variant is the baseline, and every report shows the result', async () => {
  const options = { serverCmd: ['a', 'b', 'c'], label: ['main', 'slow', 'noisy'], threshold: GATE };
  const analysis = analyse([await runWith(options, [1, 1, 1], [1.5, 1.5, 1.5], [0.6, 1.1, 2.1])]);
  const { thresholds, verdict } = analysis.summary;
  assert.deepEqual(
    thresholds.map((each) => `${each.variant} ${each.verdict}`),
    ['slow failed', 'noisy unclear'],
  );
  assert.equal(analysis.outcome, 'thresholdFailed');
  assert.match(verdict.text, /^Failed: under slow, .* 1\.5 s against 1 s for main \(\+50%\)/);
  assert.match(
    renderJunit(analysis),
    /<failure message="measured: 1\.5 s against[^]*<skipped message="cannot/,
  );
  for (const text of [renderTerminal(analysis.document), renderMarkdown(analysis.document)])
    assert.match(text, /FAIL .*slow .*\+50%.*\n.*cannot tell .*noisy/);
});

test('compare holds the later runs to the first, and says plainly when it cannot tell', async () => {
  const [before, same, worse, noisy] = await Promise.all(
    [
      [1, 1.02],
      [1.01, 1],
      [1.5, 1.52],
      [0.7, 1.7],
    ].map((costs) => runWith({}, costs)),
  );
  assert.equal(analyse([before, same], [GATE]).outcome, 'passed');
  assert.equal(analyse([before, worse], [GATE]).outcome, 'thresholdFailed');
  assert.match(analyse([before, noisy], [GATE]).summary.verdict.text, /^Passed, but .*cannot tell whether/);
  const larger = await runWith({ n: 6 }, [1, 1]);
  assert.throws(
    () => analyse([before, larger], [GATE]),
    /another load: --no-of-connection was 5 there and is 6/,
  );
});

test('a gate that could not be judged is refused, with the reason', async () => {
  const relative = [parse(GATE)];
  const baseline = takeBaseline(await runWith({}, [1, 1]), relative);
  const check = async (options, against = baseline, gates = relative) =>
    checkBaseline(await buildPlan('run', { n: 5, threshold: GATE, ...options }), against, gates);
  await check({ tweak: 'coalesce', arrival: 'steady', timeout: '5s', repeat: 9 });
  await assert.rejects(check({ roomSize: 2 }), /--room-size was none there and is 2 here/);
  await assert.rejects(
    check({ n: undefined, stage: '1s:5' }),
    /--stage was none there and is 1,000 ms:5 here/,
  );
  await assert.rejects(check({ arrival: 'poisson' }), /--arrival was steady there and is poisson here/);
  await assert.rejects(check({}, baseline, [parse('delivery.p95<baseline')]), /measured delivery\.p95/);
  await assert.rejects(check({}, null), /only one variant/);
  await assert.rejects(check({ n: '5,10' }, null), /different loads \(--no-of-connection\)/);
  await assert.rejects(buildPlan('capacity', { threshold: GATE }), /no baseline fits/);
  await assert.rejects(buildPlan('run', { baseline: 'x' }), /needs a threshold that uses it/);
  await assert.rejects(buildPlan('run', { abortOnFail: true }), /needs a threshold to watch/);
});

/** Plays a paced action, a tick a second, and gives the second at which the threshold was lost. */
function secondLost(expression, seconds, tickAt, stages = null) {
  const params = { connections: 10, durationMs: 1000 * seconds, messageRate: 1, stages };
  const scenario = { acts: true, bundled: true };
  const forecast = new Forecast({
    params,
    scenario,
    arrival: 'steady',
    timeoutMs: 10_000,
  });
  forecast.add({ type: 'phase', name: 'act', atMs: 0 });
  for (let second = 1; second <= seconds; second++) {
    const { readings = [], expected = readings.length, online = 10 } = tickAt(second);
    const timer = new Timer();
    for (const ms of readings) timer.record(ms);
    const timers = readings.length > 0 ? { delivery: timer.toJSON() } : {};
    const counters = { expected, delivered: readings.length };
    forecast.add({ type: 'tick', shard: 0, atMs: 1000 * second, online, timers, counters, errors: [] });
    if (forecast.lost(parse(expression)) !== null) return second;
  }
  return null;
}
const times = (count, ms) => Array(count).fill(ms);

test('a trial that would have met a limit on latency is never given up', () => {
  const slowCounts = fc.array(fc.oneof(fc.constant(0), fc.nat(20)), { minLength: 4, maxLength: 12 });
  const statistics = fc.constantFrom('p50', 'p75', 'p90', 'mean', 'max');
  let lost = 0;
  fc.assert(
    fc.property(slowCounts, statistics, (slow, statistic) => {
      const readingsAt = (second) => [...times(slow[second - 1], 300), ...times(20 - slow[second - 1], 1)];
      const expression = `delivery.${statistic}<100ms`;
      if (secondLost(expression, slow.length, (second) => ({ readings: readingsAt(second) })) === null)
        return;
      const all = new Timer();
      for (const ms of slow.flatMap((_, at) => readingsAt(at + 1))) all.record(ms);
      const value = { mean: all.sumMs / all.count, max: all.maxMs }[statistic];
      assert.ok(!holds(value ?? all.percentile(Number(statistic.slice(1))), parse(expression)));
      lost++;
    }),
    { numRuns: 60 },
  );
  assert.ok(lost > 10);
});

test('a slow start is sat out, and a server that stays slow is given up early', () => {
  const slowUntil = (last) => (second) => ({ readings: times(10, second <= last ? 900 : 5) });
  assert.equal(secondLost('delivery.p95<500ms', 100, slowUntil(4)), null);
  assert.equal(secondLost('delivery.p95<500ms', 100, slowUntil(100)), 8);
  // Few clients are slow for a fifth of the time, and then many are quick.
  const stages = [
    [0, 2],
    [20_000, 2],
    [0, 20],
    [80_000, 20],
  ];
  const ramp = (second) =>
    second <= 20 ? { readings: times(2, 900), online: 2 } : { readings: times(200, 5), online: 20 };
  assert.equal(secondLost('delivery.p95<500ms', 100, ramp, stages), null);
  const slowAtPeak = (second) => (second <= 20 ? ramp(second) : { readings: times(200, 900), online: 20 });
  assert.ok(secondLost('delivery.p95<500ms', 100, slowAtPeak, stages) < 35);
});

test('deliveries that are only late are not taken for lost', () => {
  const lossy = () => ({ expected: 10, readings: times(9, 5) });
  const late = (second) => ({ expected: 10, readings: [...times(9, 5), ...times(second > 8 ? 1 : 0, 8000)] });
  assert.equal(secondLost('lossRate<1%', 40, late), null);
  assert.ok(secondLost('lossRate<1%', 100, lossy) < 50);
  assert.equal(secondLost('lossRate<15%', 100, lossy), null);
});

test('failed joins count against all that were planned', () => {
  const scenario = { acts: false, bundled: true };
  const forecast = new Forecast({ params: { connections: 100 }, scenario });
  const failed = {
    type: 'connection',
    error: {},
    roundtripMs: null,
    connectMs: null,
    authMs: null,
    roomJoinMs: null,
  };
  const answers = times(5).map(() => (forecast.add(failed), forecast.lost(parse('errorRate<5%'))));
  assert.deepEqual(answers, [null, null, null, null, 1]);
});
