import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { cli, read, study } from '../support/harness.js';
import { roomCommand, roomServer } from '../support/rooms.js';

const codesOf = ({ errors }) => errors.map(({ code }) => code);

describe('a server that does not survive the leaving has failed', { concurrency: 3 }, () => {
  test('under --server-cmd, with exit code 1 and the figures of the load intact', async () => {
    const { protocol, serverCmd } = roomCommand({ onLeave: 'crash' });
    const { code, trial } = await cli([`--protocol=${protocol}`, `--server-cmd=${serverCmd}`, '-n', '20']);
    assert.deepEqual([code, codesOf(trial)], [1, ['SERVER_DIED']]);
    assert.deepEqual([trial.clients.joined, trial.clients.dropped, trial.roomUpdates.messages], [20, 0, 210]);
  });

  test("when only the leaving of a large room's owner kills it, a moment later", async () => {
    const { trial } = await study({
      ...roomCommand({ onLeave: 'crashSoon', whoseLeaving: 'owner' }),
      n: 300,
    });
    assert.deepEqual(codesOf(trial), ['SERVER_DIED']);
  });

  for (const [name, behaviour, withPid, expected] of [
    ['under --pid', { onLeave: 'crash', socketIo: true }, true, 'SERVER_DIED'],
    ['under a bare --url', { onLeave: 'crash', whoseLeaving: 'owner' }, false, 'SERVER_DIED'],
    ['when a new process takes its place', { onLeave: 'crash', respawns: true }, false, 'SERVER_DIED'],
    ['when it freezes', { onLeave: 'freeze', whoseLeaving: 'owner' }, false, 'SERVER_FROZEN'],
  ]) {
    test(name, async (t) => {
      const { pid, ...server } = await roomServer(t, behaviour);
      const { trial } = await study({ ...server, ...(withPid && { pid }), n: 10, timeout: '2s' });
      assert.deepEqual([trial.status, codesOf(trial)], ['failed', [expected]]);
    });
  }

  test('one that hangs up on the rest of a room that somebody has left passes', async (t) => {
    const { url, protocol } = await roomServer(t, { onLeave: 'closeRoom' });
    const { trial } = await study({ url, protocol, n: 20, roomSize: 10 });
    assert.deepEqual([trial.status, trial.errors], ['complete', []]);
  });

  test('one that survives passes, and nothing is recorded of the leaving', async () => {
    const { trial, out } = await study({ ...roomCommand(), n: 20 });
    assert.deepEqual([trial.status, trial.errors, trial.roomUpdates.messages], ['complete', [], 210]);
    const lines = read(out, 'record.ndjson').trim().split('\n').map(JSON.parse);
    assert.deepEqual(
      lines.slice(-3).map(({ type }) => type),
      ['phase', 'trialEnd', 'end'],
    );
  });
});
