import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { between, study, tempFile } from '../support/harness.js';

describe('the bundled scenarios', { concurrency: 2 }, () => {
  test('churn tells a server that keeps memory per visitor from one that does not', async () => {
    const leak = tempFile(
      'leak.mjs',
      `const kept = []; export default ({ io }) => io.on('connection', () => kept.push(Buffer.alloc(100_000, 1)));`,
    );
    const { summary } = await study({
      scenario: 'churn',
      tweak: `stock,${leak}`,
      repeat: 1,
      n: 10,
      stay: '100ms',
      duration: '7s',
    });
    const [clean, leaky] = summary.trials.map(({ retention }) => retention);
    assert.deepEqual([clean.suspected, leaky.suspected], [false, true]);
    between(leaky.bytesPerVisit, 80e3, 130e3);
    assert.ok(leaky.afterBytes - leaky.beforeBytes > 90e3 * leaky.visits);
    assert.equal(summary.trials[0].latencyMs.roundtrip.count, 10 + clean.visits);
  });
});
