import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { WITHOUT_AGENT, server } from '../../bench/forecast/cases.js';
import { forecast, report } from '../../lib/index.js';
import { between, cli, study, tempPath } from '../support/harness.js';

const ROOMS = { scenario: 'broadcast', roomSize: 5, duration: '2s' };

test("the study's room updates and its fan-out are forecast, and report rebuilds that", async () => {
  const { code, summary, out } = await cli(['forecast', '-n', '700', '--max-connections=100']);
  const { testedUpTo, joining, superlinear } = summary.forecast;
  assert.deepEqual([code, testedUpTo, summary.capacity], [0, 100, null]);
  between(joining.roomUpdates / 489_300, 0.99, 1.01);
  assert.deepEqual([superlinear[0].name, superlinear[0].period], ['emitRoomDataDelta', 'joining']);
  between(superlinear[0].exponent, 1.9, 2.1);

  const again = tempPath();
  assert.deepEqual((await report(out, { out: again })).forecast, summary.forecast);
  assert.ok(existsSync(join(again, 'charts/forecast.png')));
});

test('a scan of everyone online is named by its line', async () => {
  const { summary } = await study(
    { ...server('socket-io', { scans: 60 }), ...ROOMS, n: 4000, maxConnections: 160 },
    'forecast',
  );
  const { superlinear, fits, processes, messagesPerSecond } = summary.forecast;
  const [{ name, file, exponent }] = superlinear;
  assert.deepEqual([name, file, fits, processes], ['findPeers', 'bench/forecast/socket-io.js', false, null]);
  between(exponent, 1.7, 2.3);
  between(messagesPerSecond / 20_000, 0.99, 1.01);
});

test('a heap gives out where a run of the whole load dies', async () => {
  const options = {
    ...server('ws', { stateBytes: 400_000 }, 'node --max-old-space-size=200'),
    roomSize: 5,
    n: 800,
  };
  const { fits, limit } = (await study(options, 'forecast')).summary.forecast;
  const { trial } = await study(options);
  assert.deepEqual([fits, limit.by, trial.status], [false, 'memory', 'failed']);
  between(trial.clients.joined, limit.low, limit.high);
});

test('a pool that the tested counts never fill is not said to fit', async () => {
  const summary = await forecast({
    ...server('socket-io', { queriesPerSecond: 120 }),
    ...ROOMS,
    n: 200,
    out: tempPath(),
  });
  assert.equal(summary.forecast, null);
  assert.deepEqual([summary.problems.map(({ id }) => id), summary.next.id], [['no-forecast'], 'find-queue']);
});

test('a count that fails is the limit, also on a server without the agent', async () => {
  const options = { ...server('socket-io', { cap: 100 }, WITHOUT_AGENT), roomSize: 5, n: 800 };
  const { summary } = await study(options, 'forecast');
  const { fits, limit, testedUpTo, rssBytes } = summary.forecast;
  assert.deepEqual([fits, testedUpTo, limit.low, limit.high], [false, 80, 80, 160]);
  assert.ok(rssBytes.mid > 0 && summary.verdict.passed);
});
