import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { nextCount } from '../../lib/analysis/search/steps.js';
import { costsOf } from '../../lib/analysis/measure/costs.js';
import { measurePeriod } from '../../lib/analysis/measure/utilisation.js';
import { analyseGrowth, findSlowPoint } from '../../lib/analysis/measure/growth.js';
import { verdictOf } from '../../lib/analysis/compare/comparison.js';
import { judgeRetention } from '../../lib/analysis/judge/retention.js';
import { measureGrowth } from '../../lib/analysis/measure/retention.js';
import { EXPONENT } from '../../lib/analysis/rules.js';
import { boxOfValues, fitExponent, ratioOf } from '../../lib/analysis/measure/statistics.js';
import { seededRandom } from '../../lib/base/random.js';
import { Timer } from '../../lib/record/histogram.js';
import { Arrivals } from '../../lib/generator/deliveries.js';
import { formatMetrics, parseMetrics } from '../../lib/target/metrics.js';
import { between } from '../support/harness.js';

test('the fit recovers any exponent', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 50, max: 300 }),
      fc.integer({ min: 10, max: 2000 }),
      (hundredths, count) => {
        assert.equal(
          fitExponent(Array.from({ length: count }, (_, at) => [at + 1, 7 * (at + 1) ** (hundredths / 100)])),
          hundredths / 100,
        );
      },
    ),
  );
  assert.equal(
    fitExponent([
      [1, 0],
      [2, 0],
      [3, 0],
      [4, 0],
      [5, 0],
    ]),
    null,
  );
});

test('n² is never read as n³ because the updates of the joins in flight were still on their way', () => {
  const exponentOf = (clients, concurrency, behind) => {
    const updatesOf = (joins) => Math.max(joins, 0) * (joins - 1);
    const connections = Array.from({ length: clients }, (_, index) => ({
      index,
      shard: 0,
      roundtripMs: 10,
      bytesRead: 0,
      updates: updatesOf(index + 1 - behind),
    }));
    const ticks = [{ shard: 0, atMs: 0, updates: updatesOf(clients) }];
    const trial = { connections, ticks, phases: {}, params: { concurrency }, shards: 1 };
    return analyseGrowth(trial, []).exponents.messages;
  };
  fc.assert(
    fc.property(
      fc.integer({ min: 10, max: 120 }),
      fc.integer({ min: 1, max: 20 }),
      (clients, concurrency) => {
        const exponent = exponentOf(clients, concurrency, concurrency - 1);
        if (exponent !== null) between(exponent, EXPONENT.quadratic, EXPONENT.quadratic + 0.9);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
  between(exponentOf(50, 5, 0), 1.95, 2.05);
});

test('on synthetic trials the interval covers the true ratio about 95% of the time', () => {
  const random = seededRandom(1, 0);
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  for (const [repeat, ratio, noise] of [
    [3, 1, 0.1],
    [5, 0.5, 0.2],
    [10, 0.07, 0.02],
  ]) {
    const trials = (level, spread) =>
      Array.from({ length: repeat }, () => level * Math.exp(spread * normal()));
    const intervals = Array.from(
      { length: 3000 },
      () => ratioOf(trials(20, 0.1), trials(20 * ratio, noise)).interval,
    );
    between(intervals.filter(([low, high]) => low <= ratio && ratio <= high).length / 3000, 0.935, 0.975);
  }
});

test('one trial, or a negligible difference, is unclear', () => {
  assert.equal(ratioOf([10], [1]).interval, null);
  const verdicts = [null, [0.5, 0.9], [0.9, 1.1], [1.001, 1.002], [1.1, 2]].map((interval) =>
    verdictOf(interval, false),
  );
  assert.deepEqual(verdicts, ['unclear', 'better', 'unclear', 'unclear', 'worse']);
  assert.equal(verdictOf([1.1, 2], true), 'better');
});

test('a box marks its outliers', () => {
  const { median, whiskerMax, outliers, max } = boxOfValues([4, 1, 3, 2, 5, 100, 6]);
  assert.deepEqual([median, whiskerMax, outliers, max], [4, 6, [100], 100]);
});

test('histograms merge to what one would have held, within 0.1% of the true percentiles', () => {
  const readings = fc.array(
    fc.integer({ min: 1, max: 6e7 }).map((micros) => micros / 1000),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(fc.array(readings, { minLength: 1, maxLength: 4 }), (shards) => {
      const merged = new Timer();
      for (const own of shards) {
        const timer = new Timer();
        for (const ms of own) timer.record(ms);
        merged.merge(Timer.from(JSON.parse(JSON.stringify(timer))));
      }
      const all = shards.flat().sort((a, b) => a - b);
      assert.deepEqual([merged.count, merged.minMs, merged.maxMs], [all.length, all[0], all.at(-1)]);
      for (const percent of [50, 95])
        between(merged.percentile(percent) / all[Math.ceil((all.length * percent) / 100) - 1], 0.999, 1.001);
    }),
    { numRuns: 40 },
  );
});

test('the search ends within 5% below any true capacity, in few steps', () => {
  fc.assert(
    fc.property(fc.nat(20_000), fc.integer({ min: 1, max: 500 }), (truth, first) => {
      const steps = [];
      for (let clients; (clients = nextCount(steps, first, 10_000));)
        steps.push({ clients, isSettled: true, outcome: clients <= truth ? 'passed' : 'failed' });
      const held = Math.max(
        0,
        ...steps.filter(({ outcome }) => outcome === 'passed').map(({ clients }) => clients),
      );
      between(held, Math.min(truth, 10_000) / 1.05, Math.min(truth, 10_000));
      assert.ok(steps.length <= 20);
    }),
  );
});

test('one pause is not the point where the roundtrip turned slow', () => {
  const roundtrips = Array.from({ length: 200 }, (_, at) => [
    at + 1,
    at >= 150 || (at >= 20 && at < 23) ? 800 : 50,
  ]);
  assert.equal(findSlowPoint(roundtrips), 151);
});

test('steady growth is a leak, and warming up or one jump is not', () => {
  const judge = (bytesAt) =>
    judgeRetention(
      measureGrowth(Array.from({ length: 9 }, (_, at) => [100 * at, 50e6 + bytesAt(100 * at)])),
      { bytesPerVisit: 20e3, bytesInAll: 10e6 },
    ).verdict;
  assert.deepEqual(
    [
      (visits) => 1e5 * visits,
      (visits) => 1e5 * Math.min(visits, 500),
      (visits) => (visits > 650 ? 40e6 : 0),
    ].map(judge),
    ['leak', 'unclear', 'unclear'],
  );
});

test('arrivals tell duplicates from late messages', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 30 }), { size: 'medium' }), (numbers) => {
      const arrivals = new Arrivals();
      for (const [at, number] of numbers.entries()) {
        const before = numbers.slice(0, at);
        assert.equal(
          arrivals.note(1, number),
          before.includes(number) ? 'duplicated' : number < Math.max(...before) ? 'reordered' : 'fresh',
        );
      }
    }),
  );
});

test('metrics are read back as they were published, and a cluster’s series add up', () => {
  const figure = fc.nat().map((count) => count / 4);
  fc.assert(
    fc.property(
      fc.record({ cpuSeconds: figure, rssBytes: figure, pendingAcks: figure }, { noNullPrototype: true }),
      (reading) => {
        assert.deepEqual(parseMetrics(formatMetrics(reading)), reading);
      },
    ),
  );
  const text =
    '# HELP x\r\napp_process_cpu_seconds_total{worker="a b}"} 1.5 1700000000\r\napp_process_cpu_seconds_total{worker="2"} 2e0\nprocess_resident_memory_bytes NaN';
  assert.deepEqual(parseMetrics(text), { cpuSeconds: 3.5 });
});

test('a join costs the same CPU, however soon the joins are over', () => {
  fc.assert(
    fc.property(fc.integer({ min: 4, max: 60 }), (joined) => {
      const joinsMs = 30 * joined;
      const times = [joinsMs, ...Array.from({ length: 12 }, (_, at) => 200 * at)].sort((a, b) => a - b);
      const samples = times.map((atMs) => ({ atMs, cpuSeconds: Math.min(atMs, joinsMs) / 1000 }));
      const stored = { samples, ticks: [], params: {} };
      const join = measurePeriod(stored, 'joining', [0, joinsMs], 0);
      const figures = { clients: { joined }, rates: { joins: {} } };
      between(
        costsOf({ stored, figures, periods: { join, act: join }, sends: 0 }).cpuMsPerJoin,
        29.99,
        30.01,
      );
    }),
    { seed: 1 },
  );
});
