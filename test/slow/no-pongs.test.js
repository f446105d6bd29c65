import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { study } from '../support/harness.js';
import { roomCommand } from '../support/rooms.js';

const LOAD = { scenario: 'broadcast', n: 4, duration: '500ms', messageRate: 4, timeout: '2s' };

describe('a server that answers no WebSocket ping', { concurrency: 5 }, () => {
  for (const socketIo of [true, false]) {
    const on = socketIo ? 'Socket.IO' : 'a plain WebSocket';

    test(`passes when it is healthy, on ${on}`, async () => {
      const { trial } = await study({ ...roomCommand({ socketIo, neverPongs: true }), ...LOAD });
      assert.deepEqual([trial.status, trial.errors], ['complete', []]);
    });

    test(`is caught when it freezes, on ${on}`, async () => {
      const server = roomCommand({ socketIo, neverPongs: true, freezesOnMessage: true });
      const { trial } = await study({ ...server, ...LOAD });
      assert.deepEqual(
        trial.errors.map(({ code }) => code),
        ['SERVER_FROZEN'],
      );
    });
  }

  test('is caught when it freezes under clients that poll', async () => {
    const server = roomCommand({ socketIo: true, freezesOnMessage: true });
    const { trial } = await study({ ...server, ...LOAD, transport: 'polling' });
    assert.deepEqual(
      trial.errors.map(({ code }) => code),
      ['SERVER_FROZEN'],
    );
  });
});
