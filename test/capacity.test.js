import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { study } from './support/harness.js';

describe('capacity', { concurrency: 2 }, () => {
  test('with --repeat, a count must pass every time', async () => {
    const { summary } = await study(
      { n: 2, maxConnections: 3, repeat: 2, threshold: 'roomUpdates.messages<=2' },
      'capacity',
    );
    assert.deepEqual(
      [summary.capacity.clients, summary.trials.map(({ params }) => params.connections)],
      [2, [2, 2, 3]],
    );
  });
});
