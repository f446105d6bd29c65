import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { between, cli, ownServer, study } from '../support/harness.js';

describe('capacity', { concurrency: 2 }, () => {
  test('a server that turns slow above 60 clients holds 55 to 60', async (t) => {
    const { url } = await ownServer(t, { slowAbove: 60, loginDelayMs: 600, tweak: 'coalesce' });
    const { code, summary } = await cli([
      'capacity',
      `--url=${url}`,
      '-n',
      '40',
      '-c',
      '1',
      '--settle=0',
      '--max-connections=66',
    ]);
    assert.deepEqual([code, summary.capacity.limitedBy], [0, 'roundtrip.p95<500ms']);
    between(summary.capacity.clients, 55, 60);
    assert.deepEqual([summary.problems[0].id, summary.problems[0].severity], ['slow', 'limit']);
  });

  test("a scenario's deliveries count by default, and a threshold with no data ends the search", async (t) => {
    const { url } = await ownServer(t, { deliveryDelayMs: 600 });
    const slow = await study(
      { url, scenario: 'broadcast', n: 2, duration: '200ms', messageRate: 5, settle: '0' },
      'capacity',
    );
    assert.deepEqual([slow.summary.capacity.clients, slow.summary.problems[0].id], [0, 'slow']);
    const blind = await study({ n: 8, threshold: 'delivery.p95<1s' }, 'capacity');
    assert.deepEqual([blind.summary.trials.length, blind.summary.capacity.clients], [1, 0]);
  });

  test('each tweak gets an answer, and the ceiling is named as such', async () => {
    const { summary } = await study(
      { n: 4, maxConnections: 8, tweak: 'stock,dedupe', threshold: 'roomUpdates.messages<=30' },
      'capacity',
    );
    assert.deepEqual(
      summary.capacities.map(({ variant, clients, limitedBy }) => [variant, clients, limitedBy]),
      [
        ['stock', 6, 'roomUpdates.messages<=30'],
        ['dedupe', 8, 'ceiling'],
      ],
    );
    assert.equal(summary.recommendation.variant, 'dedupe');
  });
});
