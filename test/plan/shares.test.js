import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { pauseBefore } from '../../lib/generator/restart.js';
import { isSender, isSlow } from '../../lib/plan/layout.js';
import { buildPlan } from '../../lib/plan/plan.js';
import { eventServer } from '../support/events.js';
import { between } from '../support/harness.js';

test('a share holds, give or take one client, in every room and at every count', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 99 }),
      fc.nat(5000),
      fc.integer({ min: 1, max: 300 }),
      (percent, from, size) => {
        const indexes = Array.from({ length: size }, (_, at) => from + at);
        const share = percent / 100;
        for (const isOne of [isSender, isSlow]) {
          const count = indexes.filter((index) => isOne(index, { senders: share, impaired: share })).length;
          assert.ok(Math.abs(count - share * size) <= 1 + 1e-6, `${count} of ${size}`);
        }
      },
    ),
  );
  const hundred = [...Array(100).keys()];
  assert.deepEqual(
    hundred.filter((index) => isSender(index, { senders: 0.1 })),
    [0, 10, 20, 30, 40, 50, 60, 70, 80, 90],
  );
  assert.deepEqual(
    hundred.filter((index) => isSlow(index, { impaired: 0.05 })),
    [1, 21, 41, 61, 81],
  );
});

test("the pauses after a restart are those of socket.io-client's own backoff", () => {
  const usual = { firstMs: 1000, mostMs: 5000, jitter: 0.5 };
  fc.assert(
    fc.property(fc.nat(2000), fc.double({ min: 0, max: 0.999, noNaN: true }), (attempt, random) => {
      const [least, most] = [
        [500, 1500],
        [1000, 3000],
        [2000, 5000],
        [4000, 5000],
      ][attempt] ?? [5000, 5000];
      between(pauseBefore(usual, attempt, random), least, most);
    }),
  );
});

test('loads that cannot work are refused before any server starts', async () => {
  for (const [options, flag] of [
    [{ impaired: '5%' }, '--bandwidth'],
    [{ impaired: '100%', latency: '1ms' }, '--impaired'],
    [{ senders: '0%', scenario: 'broadcast' }, '--senders'],
    [{ senders: '10%' }, '--scenario'],
    [{ senders: '10', scenario: 'broadcast' }, '%'],
    [{ restartAt: '5s' }, '--duration'],
    [{ restartAt: '10s', scenario: 'broadcast' }, '--duration'],
    [{ restartAt: '1s', duration: '5s', url: 'http://127.0.0.1:1' }, '--server-cmd'],
    [{ restartAt: '1s', duration: '5s', scenario: 'reconnect' }, '--restart-at'],
    [{ rooms: 'new', roomSize: 5 }, '--room-size'],
    [{ rooms: 'new', scenario: 'broadcast' }, '--scenario'],
    [eventServer({}, 'export const reconnect = { firstMs: 0 };'), 'reconnect'],
  ])
    await assert.rejects(
      buildPlan('run', options),
      ({ name, message }) => name === 'UsageError' && message.includes(flag),
    );
});

test('churn takes a new room for each visit by default only where the room is in the path', async () => {
  const inPath = eventServer({}, 'export const path = (_, room) => `/${room}`;');
  const plans = [inPath, eventServer(), { ...inPath, roomSize: 5 }, { ...inPath, rooms: 'same' }].map(
    (options) => buildPlan('run', { scenario: 'churn', ...options }),
  );
  assert.deepEqual(
    (await Promise.all(plans)).map(({ variants }) => variants[0].rooms),
    ['new', null, null, 'same'],
  );
});
