import assert from 'node:assert/strict';
import { test } from 'node:test';
import { study } from '../support/harness.js';

test('every transport works on both servers, in rooms', async () => {
  const { summary } = await study({
    n: 12,
    c: 1, // On easyrtc, logins that overlap can lose each other's updates.
    roomSize: 5,
    transport: 'polling,upgrade',
    server: 'open-easyrtc,easyrtc',
  });
  const counts = summary.trials.map(({ params, roomUpdates, rosters }) => [
    params.server,
    roomUpdates.messages,
    rosters.wrong,
  ]);
  const expected = [
    ['open-easyrtc', 42, 0],
    ['easyrtc', 21, 0],
  ];
  assert.deepEqual(counts, [...expected, ...expected]);
});
