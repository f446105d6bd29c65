import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, between, study } from '../support/harness.js';

test("the agent batches a Socket.IO server of the user's, and nothing is lost", async () => {
  const { summary } = await study({
    serverCmd: `node ${join(ROOT, 'docs/examples/socket-io-server.js')}`,
    protocol: join(ROOT, 'docs/examples/socket-io-protocol.js'),
    tweak: 'batch:window=200ms',
    ...{ scenario: 'broadcast', n: 4, messageRate: 20, duration: '1s' },
  });
  const [{ messages, latencyMs, errors }] = summary.trials;
  assert.deepEqual([errors, messages.delivered, messages.lossRate, messages.reordered], [[], 240, 0, 0]);
  between(latencyMs.delivery.p95, 120, Infinity);
});
