import assert from 'node:assert/strict';
import { test } from 'node:test';
import { study, tempFile } from '../support/harness.js';

test('the original easyrtc announces once, and unanswered acks are blamed for memory', async () => {
  const { summary } = await study({ n: 200, c: 1, server: 'easyrtc', ack: 'always,never' });
  const [always, never] = summary.trials;
  assert.deepEqual([always.roomUpdates.messages, never.roomUpdates.messages], [19_900, 19_900]);
  assert.equal(never.server.peakPendingAcks, 19_900);
  assert.ok(always.server.peakPendingAcks < 5000);
  assert.ok(never.server.peakHeapBytes > always.server.peakHeapBytes + 10e6);
  assert.equal(always.rosters.wrong, 0);
  assert.match(summary.findings.join('\n'), /19,900 unanswered acks/);
  assert.doesNotMatch(summary.findings.join('\n'), /announced twice/);
});

test('a tester whose event loop is blocked half the time says so', async () => {
  const scenario = tempFile(
    'blocking.mjs',
    `export async function login({ index, client }) {
      if (index === 0) setInterval(() => { for (const end = Date.now() + 100; Date.now() < end; ); }, 200);
      await client.login(null);
    }`,
  );
  const { summary, trial } = await study({ n: 40, rate: 30, scenario });
  assert.equal(trial.generator.limited, true);
  assert.match(summary.findings[0], /generator gave out/);
  assert.equal((await study({ n: 20, rate: 20 })).trial.generator.limited, false);
});
