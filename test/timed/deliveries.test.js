import assert from 'node:assert/strict';
import { test } from 'node:test';
import { between, ownServer, study } from '../support/harness.js';

test('a server that delivers after 100 ms and drops every tenth reads as 100 ms and 10%', async (t) => {
  const { url } = await ownServer(t, { deliveryDelayMs: 100, dropEvery: 10 });
  const { trial, summary } = await study({
    url,
    scenario: 'broadcast',
    n: 6,
    messageRate: 10,
    duration: '1s',
    timeout: '1500ms',
    threshold: 'lossRate<5%',
  });
  assert.deepEqual(
    [trial.messages.expected, trial.messages.delivered, trial.rates.messages.asked],
    [300, 270, 60],
  );
  between(trial.latencyMs.delivery.p50, 100, 125);
  between(trial.latencyMs.ack.p50, 0, 25);
  assert.equal(summary.thresholds[0].passed, false);
});
