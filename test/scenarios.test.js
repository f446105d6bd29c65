import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { study, tempFile } from './support/harness.js';

describe('the bundled scenarios', { concurrency: 2 }, () => {
  test('broadcast follows the rooms that a tweak makes, and sees duplicates', async () => {
    const twice = tempFile(
      'twice.mjs',
      `export default ({ easyrtc: { events } }) => events.on('emitEasyrtcMsg', (...args) => [1, 2].forEach(() => events.emitDefault('emitEasyrtcMsg', ...args)));`,
    );
    const { trial } = await study({
      scenario: 'broadcast',
      tweak: `rooms:size=3+${twice}`,
      n: 6,
      messageRate: 4,
      duration: '500ms',
    });
    assert.deepEqual(trial.messages, {
      expected: 24,
      delivered: 24,
      duplicated: 24,
      reordered: 0,
      late: 0,
      lost: 0,
      queued: 0,
      lossRate: 0,
    });
  });

  test('presence is seen by the whole room, late under coalesce and never under silent', async () => {
    const { summary } = await study({
      scenario: 'presence',
      tweak: 'stock,coalesce:window=300ms,silent',
      repeat: 1,
      n: 5,
      messageRate: 10,
      duration: '500ms',
    });
    const [stock, coalesce, silent] = summary.trials;
    assert.deepEqual(
      summary.trials.map(({ messages }) => messages.delivered),
      [100, 100, 0],
    );
    assert.deepEqual(
      [stock.latencyMs.presence.count, stock.roomUpdates.messages, silent.messages.lossRate],
      [25, 120, 1],
    );
    assert.ok(coalesce.latencyMs.presence.max > 250);
  });

  test('call sets up pairs, or a full mesh', async () => {
    const options = { scenario: 'call', n: 5, messageRate: 4, duration: '500ms' };
    const [pairs, mesh] = [
      await study({ ...options, server: 'easyrtc' }),
      await study({ ...options, mesh: true }),
    ];
    assert.deepEqual([pairs.trial.latencyMs.call.count, mesh.trial.counters.calls.count], [4, 20]);
    assert.deepEqual([...pairs.trial.errors, ...mesh.trial.errors], []);
    assert.ok(mesh.trial.generator.bytesRead > 20 * 2 * 6000);
  });

  test('reconnect times the return of every roster', async () => {
    const { trial, summary } = await study({ scenario: 'reconnect', n: 40, workers: 2 });
    assert.deepEqual(
      [trial.latencyMs.recovery.count, trial.rosters.checked, trial.rosters.wrong, trial.clients.dropped],
      [40, 40, 0, 0],
    );
    assert.match(summary.findings.join(), /every roster was right again/);
  });

  test('avatars join after the login and deliver every entity and pose', async () => {
    const { trial } = await study({ scenario: 'avatars', n: 8, roomSize: 4, duration: '1s' });
    assert.deepEqual(
      [
        trial.messages.expected,
        trial.messages.delivered,
        trial.roomUpdates.messages,
        trial.latencyMs.roomJoin.count,
      ],
      [384, 384, 12, 8],
    );
  });
});
