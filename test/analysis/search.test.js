import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { intervalsOf } from '../../lib/analysis/measure/resources.js';
import { judgeRetention } from '../../lib/analysis/judge/retention.js';
import { measureGrowth } from '../../lib/analysis/measure/retention.js';
import { searchCapacity } from '../../lib/analysis/search/search.js';
import { chanceOfAtLeast } from '../../lib/analysis/measure/statistics.js';
import { seededRandom } from '../../lib/base/random.js';
import { Arrivals } from '../../lib/generator/deliveries.js';
import { renderMarkdown } from '../../lib/report/formats/markdown.js';
import { between } from '../support/harness.js';
import { addTrial, analyse, plannedRun } from '../support/synthetic.js';

/** Runs the real search against a model of a server: the roundtrip of the client with each index. */
async function search(options, roundtripOf) {
  const { run, plan } = await plannedRun(options, 'capacity');
  for (const { params } of searchCapacity(run, plan.variants)) addTrial(run, params, { roundtripOf });
  return analyse([run]).summary;
}

test('a slow tail that is within the threshold is no limit, and one beyond it is', async () => {
  for (let seed = 0; seed < 12; seed++) {
    const random = seededRandom(seed, 0);
    const withTail = (share) => search({ n: 10, maxConnections: 320 }, () => (random() < share ? 2000 : 20));
    const { clients, limitedBy } = (await withTail(0.02)).capacity;
    assert.deepEqual([clients, limitedBy], [320, 'ceiling']);
    if (seed < 3) between((await withTail(0.3)).capacity.clients, 0, 4);
  }
});

test('searches on a server with a limit and a random slow tail agree', async () => {
  for (let seed = 0; seed < 8; seed++) {
    const random = seededRandom(seed, 1);
    const { capacity } = await search({ n: 35 }, (index) => (index >= 100 || random() < 0.02 ? 900 : 20));
    between(capacity.clients, 95, 101);
  }
});

test('a search that passes a count whose percentile is over the limit says that it cannot tell', async () => {
  const verdictWith = async (slowReadings) => {
    let reading = 0;
    const { thresholds } = await search({ n: 4, maxConnections: 4 }, () =>
      reading++ < slowReadings ? 900 : 20,
    );
    return [thresholds[0].passed, thresholds[0].verdict, thresholds[0].value > 500];
  };
  assert.deepEqual(await verdictWith(2), [true, 'unclear', true]);
  assert.deepEqual(await verdictWith(0), [true, 'passed', false]);
});

test('joins that pass in the search do not fail the run by chance in its hold', async () => {
  const options = { n: 4, maxConnections: 4, hold: '5s', threshold: 'roundtrip.max<200ms' };
  const { run, plan } = await plannedRun(options, 'capacity');
  for (const { params, ...trial } of searchCapacity(run, plan.variants))
    addTrial(run, params, { roundtripOf: () => (trial.role === 'hold' ? 201 : 100), trial });
  const { capacity, verdict, thresholds } = analyse([run]).summary;
  assert.equal(run.trials.at(-1).role, 'hold');
  assert.deepEqual([capacity.clients, verdict.passed, thresholds[0].verdict], [4, true, 'unclear']);
});

test('a count that is close is repeated, and one that is not does not', async () => {
  const repeats = async (ms) => (await search({ n: 100, maxConnections: 100 }, () => ms)).trials.length;
  assert.deepEqual([await repeats(100), await repeats(480)], [1, 2]);
});

test('the cheapest variant is shipped only if it passes the thresholds and is not slow, and its cost is stated', async () => {
  const recommend = async (cheapMs, threshold) => {
    const { run, plan } = await plannedRun({ n: 200, tweak: 'stock,dedupe,coalesce', threshold });
    const models = { stock: [8, 50], dedupe: [4, 50], coalesce: [1, cheapMs] };
    for (const noise of [1, 1.02, 0.98]) {
      for (const params of plan.variants) {
        const [cpuSeconds, ms] = models[params.tweak];
        addTrial(run, params, { cpuSeconds: cpuSeconds * noise, roundtripOf: () => ms });
      }
    }
    return analyse([run]).summary.recommendation;
  };
  const free = await recommend(50);
  assert.match(free.text, /^Ship coalesce: 8 times less server CPU/);
  assert.doesNotMatch(free.text, /costs latency/);
  assert.match((await recommend(150)).text, /^Ship coalesce.*p95 of roundtrip rises from 50 ms to 150 ms/);
  assert.match(
    (await recommend(150, 'roundtrip.p95<100ms')).text,
    /^Ship dedupe.*coalesce is cheaper, but it failed/,
  );
  assert.match((await recommend(2000)).text, /^Ship dedupe.*coalesce is cheaper, but it is much slower/);
});

test('repeats give one figure, in the findings and in the table', async () => {
  const { run, plan } = await plannedRun({ n: 200, repeat: 3 });
  for (const [cpuSeconds, ms] of [
    [1, 120],
    [2, 440],
    [3, 330],
  ])
    addTrial(run, plan.variants[0], { cpuSeconds, roundtripOf: () => ms });
  const analysis = analyse([run]);
  assert.match(analysis.summary.findings.join(), /p95 330 ms/);
  assert.match(renderMarkdown(analysis.document), /\| roundtrip \| 200( \| 330){6} \|/);
});

test('a server is cleared of a leak only by a run that would have shown one', () => {
  const judge = (visits, bytesPerVisit) =>
    judgeRetention(
      measureGrowth(
        Array.from({ length: 10 }, (_, at) => [(at * visits) / 9, 20e6 + (at * visits * bytesPerVisit) / 9]),
      ),
      { bytesPerVisit: 20e3, bytesInAll: 12e6 },
    ).verdict;
  assert.deepEqual(
    [
      judge(150, 86_500),
      judge(150, 0),
      judge(1500, 50_000),
      judge(15_000, 0),
      judge(15_000, 2500),
      judge(15_000, 10_000),
    ],
    ['unclear', 'unclear', 'leak', 'none', 'unclear', 'leak'],
  );
});

test('a rate of bytes is never above the true one, however late the server reports its total', () => {
  fc.assert(
    fc.property(fc.array(fc.boolean(), { minLength: 10, size: 'medium' }), (areFresh) => {
      let bytesWritten = 0;
      const samples = [true, ...areFresh, true].map((isFresh, at) => {
        if (isFresh) bytesWritten = 200 * at;
        return { atMs: 200 * at, bytesWritten };
      });
      for (const { rate } of intervalsOf(samples, 'bytesWritten')) between(rate, 999, 1001);
    }),
  );
});

test('the chance of so many slow readings is the binomial tail', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 60 }),
      fc.nat(60),
      fc.integer({ min: 1, max: 50 }),
      (tries, pick, percent) => {
        const [share, hits] = [percent / 100, pick % (tries + 1)];
        fc.pre(hits > tries * share);
        let chances = [1];
        for (let at = 0; at < tries; at++)
          chances = [...chances, 0].map((chance, k) => chance * (1 - share) + (chances[k - 1] ?? 0) * share);
        between(
          chanceOfAtLeast(hits, tries, share) / chances.slice(hits).reduce((a, b) => a + b),
          0.9999,
          1.0001,
        );
      },
    ),
  );
});

test('a duplicate is known for one however long ago its first copy came', () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 400 }), { size: 'large', maxLength: 600 }), (numbers) => {
      const arrivals = new Arrivals();
      assert.equal(
        numbers.filter((number) => arrivals.note(1, number) !== 'duplicated').length,
        new Set(numbers).size,
      );
    }),
  );
});
