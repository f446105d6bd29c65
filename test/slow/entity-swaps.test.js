import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { study } from '../support/harness.js';
import { roomCommand } from '../support/rooms.js';

const avatars = async (behaviour, load) =>
  (await study({ ...roomCommand(behaviour), scenario: 'avatars', messageRate: 2, timeout: '1s', ...load }))
    .trial;

describe("avatars' swaps of entities", { concurrency: 3 }, () => {
  test('are missed when the server drops them', async () => {
    const { messages } = await avatars({ dropsEntities: true }, { n: 4, duration: '1s' });
    assert.deepEqual([messages.delivered, messages.lost], [24, 6]);
  });

  test('are missed under stages too', async () => {
    const { messages } = await avatars({ dropsEntities: true }, { stage: ['200ms:4', '2.8s:4'] });
    assert.equal(messages.lost, 6);
  });

  test('are not missed because people come and go', async () => {
    const { messages } = await avatars({}, { n: 10, duration: '3s', stay: '1s', workers: 2 });
    assert.equal(messages.delivered, messages.expected);
  });
});
