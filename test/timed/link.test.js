import assert from 'node:assert/strict';
import { test } from 'node:test';
import { between, study } from '../support/harness.js';

test('the link applies to the join study, and its loss is labelled as simulated', async () => {
  const { trial, summary } = await study({ n: 10, latency: '25ms', loss: '1%' });
  assert.equal(trial.roomUpdates.messages, 90);
  between(trial.latencyMs.auth.min, 49, 75);
  assert.match(summary.warnings.join(), /Loss on TCP is simulated/);
});
