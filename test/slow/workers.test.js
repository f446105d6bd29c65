import assert from 'node:assert/strict';
import { test } from 'node:test';
import { between, everyOutput, ownServer, study, tempFile, until } from '../support/harness.js';
import { PASSWORD, skip, startRedis, startWorker } from '../support/redis.js';

const gate = tempFile(
  'gate.mjs',
  `export default async (user) => {
    await user.sleep(50 * user.index);
    if (user.index < 2) return;
    const before = Date.now();
    await user.barrier();
    user.count('members', user.members.length);
    if (user.index === 2) user.time('waited', Date.now() - before);
  };`,
);

for (const host of ['local', 'Redis']) {
  test(`on ${host} workers`, { skip: host === 'Redis' && skip }, async (t) => {
    const redis = host === 'Redis' ? await startRedis(t) : null;
    if (redis)
      await Promise.all(
        [1, 2].map((slots) => startWorker(t, redis.url, [`--workers=${slots}`, `--offer-scenario=${gate}`])),
      );
    const spread = { workers: 3, redis: redis?.url };

    await t.test(
      '101 clients at -c 1 give exactly 10,100 updates, and never two joins in flight',
      async (t) => {
        const server = await ownServer(t, { rtc: { roomMaxConnection: 0 } });
        const { trial, out } = await study({ url: server.url, n: 101, c: 1, ...spread });
        assert.deepEqual(
          [
            trial.roomUpdates.messages,
            trial.latencyMs.roundtrip.count,
            trial.rosters.wrong,
            trial.generator.processes,
          ],
          [10_100, 101, 0, 3],
        );
        assert.equal((await server.books()).peakInFlight, 1);
        if (!redis) return;
        assert.match(everyOutput(out), /--redis=redis:\/\/\*\*\*@127/);
        assert.ok(!everyOutput(out).includes(PASSWORD));
      },
    );

    await t.test('an open loop and its messages add up exactly', async () => {
      const { trial } = await study({
        scenario: 'broadcast',
        n: 11,
        rate: 100,
        messageRate: 4,
        duration: '500ms',
        ...spread,
      });
      assert.deepEqual(
        [trial.clients.joined, trial.messages.expected, trial.messages.delivered, trial.latencyMs.ack.count],
        [11, 220, 220, 22],
      );
    });

    await t.test('a barrier waits for every worker, but not for users who have finished', async () => {
      const { trial } = await study({ scenario: gate, n: 6, duration: '1500ms', ...spread });
      assert.equal(trial.counters.members.count, 4 * 6);
      between(trial.latencyMs.waited.min, 100, 1000);
    });

    if (!redis) return;
    await t.test('two studies share one Redis, and leave no keys', async () => {
      const both = await Promise.all([5, 7].map((n) => study({ n, ...spread, workers: 2 })));
      assert.deepEqual(
        both.map(({ trial }) => trial.roomUpdates.messages),
        [20, 42],
      );
      await until(async () => (await redis.keys()).length === 0, 5000);
    });
  });
}
