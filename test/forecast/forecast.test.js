import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { POWERS, firstPast, fit, valueAt } from '../../lib/analysis/forecast/fit.js';
import { countsUpTo } from '../../lib/plan/forecast.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { between } from '../support/harness.js';
import { analyse } from '../support/synthetic.js';
import { simulate } from './simulate.js';

const relay = (_, sends) => ({ relay: sends / 2000 });
/** Under a tenth of the CPU at 200 clients, and a third at 1,000. */
const scan = (clients, sends) => ({ ...relay(clients, sends), findPeers: (sends * clients) / 4e6 });
const holds = ({ low, high }, truth) => between(truth, low, high);

test('a law of one or two powers is found from four counts', () => {
  const power = fc.integer({ min: 0, max: 3 });
  const share = fc.double({ min: 0.1, max: 1, noNaN: true });
  fc.assert(
    fc.property(power, power, share, share, (first, second, a, b) => {
      const [one, other] = [first, second].map((at) => (x) => POWERS[at].at(x) / POWERS[at].at(160));
      const law = (x) => a * one(x) + b * other(x);
      const terms = fit([20, 40, 80, 160].map((x) => ({ x, y: law(x), noise: law(x) / 1e4 })));
      between(valueAt(terms, 3000) / law(3000), 0.999, 1.001);
    }),
  );
  assert.equal(
    firstPast((x) => x * x >= 1e6, 1, 5000),
    1000,
  );
  assert.equal(
    firstPast((x) => x > 6000, 1, 5000),
    Infinity,
  );
});

test('the counts are four rising ones of whole rooms, within the ceiling', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 50 }), fc.integer({ min: 1, max: 5000 }), (roomSize, most) => {
      const counts = countsUpTo(most, { connections: 1e5, roomSize, senders: null });
      assert.equal(counts.length, most < 4 * roomSize ? 0 : 4);
      assert.ok(
        counts.every((count, at) => count % roomSize === 0 && count <= most && count > (counts[at - 1] ?? 0)),
      );
    }),
  );
});

test('a plan that cannot be forecast is refused before any load', async () => {
  for (const [options, remedy] of [
    [{}, /such as -n/],
    [{ n: 20_000, maxConnections: 100 }, /--max-connections to 800/],
    [{ n: 1000, roomSize: 30, maxConnections: 100 }, /--max-connections to 120/],
    [{ n: 1000, scenario: 'echo' }, /use capacity/],
    [{ n: 1000, tweak: 'stock,dedupe' }, /drop the lists/],
  ])
    await assert.rejects(buildPlan('forecast', options), remedy);
});

test('the range allows for traffic that costs more over more connections', async () => {
  const spread = (clients, sends) => ({ relay: (sends / 4000) * Math.max(1, clients / 200) ** 0.3 });
  const { forecast } = (await simulate({ n: 1000 }, { functions: spread })).summary;
  holds(forecast.cpuCores, spread(1000, 1000).relay);
});

test('a rise that more connections explain is not named as a scan', async () => {
  const spread = (clients, sends) => ({ relay: (sends / 4000) * (clients / 200) ** 0.28 });
  const { forecast } = (await simulate({ n: 1000, roomSize: 2 }, { functions: spread })).summary;
  assert.deepEqual(forecast.superlinear, []);
  holds(forecast.cpuCores, spread(1000, 1000).relay);
});

test('ids that gain a digit are no growth', async () => {
  const sizeAt = (clients) => 30 + String(clients).length;
  const { forecast } = (await simulate({ n: 800 }, { functions: relay, sizeAt })).summary;
  assert.deepEqual(forecast.superlinear, []);
  between(forecast.bytesPerSecond / (3200 * 33), 0.95, 1.05);
});

test('a linear server fits or needs processes, and neither decides a gate nor fills capacity', async () => {
  const small = (await simulate({ n: 800 }, { functions: relay })).summary;
  assert.deepEqual(
    [small.forecast.fits, small.forecast.testedUpTo, small.forecast.superlinear],
    [true, 160, []],
  );
  assert.equal(small.forecast.messagesPerSecond, 3200);
  holds(small.forecast.cpuCores, 0.4);

  const { summary, run } = await simulate({ n: 5000, maxConnections: 200 }, { functions: relay });
  const { fits, limit, processes, cpuCores } = summary.forecast;
  assert.deepEqual([fits, limit.by, summary.next.id], [false, 'cpu', 'add-processes']);
  holds(limit, 2000);
  holds(processes, 4);
  assert.ok(cpuCores.high / cpuCores.low > small.forecast.cpuCores.high / small.forecast.cpuCores.low);
  assert.deepEqual([summary.verdict.passed, summary.capacity, summary.capacities], [true, null, []]);
  assert.throws(() => analyse([run, run]), /is a forecast/);
});

test('a scan is named while it is small, and its load is not said to divide', async () => {
  const { forecast, next } = (await simulate({ n: 4000, maxConnections: 200 }, { functions: scan })).summary;
  const [{ name, line, exponent, shareToday, shareAtTarget }, ...others] = forecast.superlinear;
  assert.deepEqual([name, line, exponent, others], ['findPeers', 2, 2, []]);
  between(shareToday, 0.08, 0.1);
  between(shareAtTarget, 0.6, 0.7);
  holds(forecast.cpuCores, 6);
  assert.deepEqual([forecast.fits, forecast.processes, next.id], [false, null, 'flatten-function']);

  const blind = (await simulate({ n: 4000, maxConnections: 200 }, { functions: scan, hasAgent: false }))
    .summary;
  holds(blind.forecast.cpuCores, 6);
  assert.deepEqual(blind.forecast.superlinear, []);
});

test('a timer that visits each client once is not taken for a scan', async () => {
  const functions = (clients, sends) => ({ ...relay(clients, sends), tick: clients / 4000 });
  const { forecast } = (await simulate({ n: 5000, maxConnections: 200 }, { functions })).summary;
  assert.deepEqual(forecast.superlinear, []);
  holds(forecast.cpuCores, 3.75);
});

test("a timer's few samples are not taken for n³", async () => {
  const sampled = { 25: 0, 50: 0.0014, 100: 0.002, 200: 0.0142 };
  const functions = (clients, sends) => ({ ...relay(clients, sends), tick: sampled[clients] });
  const { forecast } = (await simulate({ n: 1000 }, { functions })).summary;
  assert.deepEqual(
    forecast.superlinear.map(({ exponent }) => exponent),
    [2],
  );
});

test('memory gives out where the heap is full', async () => {
  const { forecast } = (await simulate({ n: 1000 }, { functions: relay, bytesEach: 1.5e6 })).summary;
  assert.deepEqual([forecast.fits, forecast.limit.by], [false, 'memory']);
  holds(forecast.limit, 650);
  holds(forecast.rssBytes, 1.6e9);
});

test('it is withheld when the highest count surprises it, or a pool holds the traffic up', async () => {
  const functions = (clients, sends) => ({
    ...relay(clients, sends),
    miss: clients > 150 ? sends / 2000 : 0,
  });
  for (const [server, reason] of [
    [{ functions }, 'mispredicted'],
    [{ functions: (_, sends) => ({ relay: sends / 1e4 }), mostSends: 900 }, 'held-up'],
  ]) {
    const { summary, forecast } = await simulate({ n: 1000 }, server);
    assert.deepEqual([summary.forecast, forecast.refusal.id, summary.verdict.passed], [null, reason, true]);
    assert.deepEqual(
      summary.problems.map(({ id }) => id),
      ['no-forecast'],
    );
  }
  const roomy = await simulate(
    { n: 1000 },
    { functions: (_, sends) => ({ relay: sends / 1e4 }), mostSends: 1500 },
  );
  assert.deepEqual([roomy.summary.forecast.fits, roomy.summary.forecast.limit], [true, null]);
});

test('nothing is said to fit beyond the reach', async () => {
  const { run } = await simulate({ n: 1000 }, { functions: (_, sends) => ({ relay: sends / 1e6 }) });
  assert.equal(analyse([run]).summary.forecast.fits, true);
  run.header.variants[0].connections = 5005;
  const { fits, cpuCores } = analyse([run]).summary.forecast;
  assert.deepEqual([fits, cpuCores], [null, null]);
});

test('diagnose says what will limit a server that passed', async () => {
  const { summary } = await simulate({ n: 25, maxConnections: 200 }, { functions: relay }, 'diagnose');
  assert.deepEqual([summary.capacity.clients, summary.forecast.limit.by], [200, 'cpu']);
  holds(summary.forecast.limit, 2000);
});
