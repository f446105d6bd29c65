import assert from 'node:assert/strict';
import { test } from 'node:test';
import { buildPlan } from '../../lib/plan/plan.js';
import { groupsOf } from '../../lib/plan/reading.js';

const HEAVY = { protocol: 'y-webrtc', url: '127.0.0.1:1', scenario: 'broadcast', n: 50, messageRate: 15 };

test('only heavy traffic that can wait is read in batches', async () => {
  for (const [change, reading, command = 'run'] of [
    [{}, 'batched'],
    [{ n: '5,50' }, 'batched'],
    [{ n: 5 }, 'batched', 'capacity'],
    [{ n: 10 }, 'prompt'],
    [{ senders: '2%' }, 'prompt'],
    [{ n: 5000, roomSize: 10, messageRate: 1 }, 'prompt'],
    [{ reading: 'prompt' }, 'prompt'],
    [{ threshold: 'messages.late<100' }, 'prompt'],
    [{ threshold: 'delivery.max<baseline+10%' }, 'prompt'],
    [{ threshold: 'delivery.p99<1s' }, 'batched'],
    [{ client: 'fast,plain' }, 'prompt'],
    [{ duration: '2s' }, 'prompt'],
    [{ latency: '20ms' }, 'prompt'],
    [{ stay: '5s' }, 'prompt'],
    [{ scenario: 'call' }, 'prompt'],
    [{ protocol: 'easyrtc' }, 'prompt'],
    [{ protocol: 'easyrtc', ack: 'never' }, 'batched'],
  ])
    assert.equal(
      (await buildPlan(command, { ...HEAVY, ...change })).reading,
      reading,
      JSON.stringify(change),
    );
});

test('the lighter a trial, the more of its deliveries are timed', () => {
  const groups = (connections) => groupsOf('batched', { connections, messageRate: 1, roomSize: null });
  assert.deepEqual([10, 33, 71, 101, 1000].map(groups), [1, 2, 9, 20, 20]);
});
