import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { between, cli, study } from '../support/harness.js';
import { roomCommand } from '../support/rooms.js';

const causesOf = ({ problems }) => [...new Set(problems.map(({ cause }) => cause?.id ?? null))];
const ACKS = { socketIo: true, acks: true };

describe('what the clients alone can tell', { concurrency: 4 }, () => {
  test('a search on a Socket.IO server of another protocol ends at its probe', async () => {
    const { serverCmd } = roomCommand({ socketIo: true });
    const { code, summary } = await cli(['diagnose', `--server-cmd=${serverCmd}`]);
    assert.deepEqual([code, summary.trials.length, causesOf(summary)], [1, 1, ['wrong-protocol']]);
  });

  test('so does a run with the wrong module on a plain WebSocket', async () => {
    const { summary } = await study({ ...roomCommand(), protocol: 'peerjs', n: 2, repeat: 3 });
    assert.deepEqual([summary.trials.length, causesOf(summary)], [1, ['wrong-protocol']]);
  });

  test('a slow login is not the wrong protocol', async () => {
    const { trial } = await study({ ...roomCommand({ loginMs: 6000 }), n: 2 });
    assert.deepEqual([trial.clients.joined, trial.errors], [2, []]);
  });

  test('a pong that waits behind data is no freeze', async () => {
    const { trial } = await study({
      ...roomCommand({ bulkBytes: 1e6 }),
      n: 2,
      bandwidth: '1Mbit',
      timeout: '2s',
    });
    assert.deepEqual([trial.status, trial.errors], ['complete', []]);
  });

  const calls = { scenario: 'call', mesh: true, n: 4, duration: '1s', messageRate: 4, timeout: '2500ms' };
  const talk = { scenario: 'broadcast', n: 4, duration: '1s', messageRate: 8, timeout: '1s' };
  for (const [name, behaviour, load, cause] of [
    ['signals that are acknowledged and dropped', { ...ACKS, dropsEvery: 17 }, calls, 'dropping'],
    ['broadcasts that are', { ...ACKS, dropsEvery: 3 }, talk, 'dropping'],
    ['signals that are lost with no acknowledgement', { dropsEvery: 17 }, calls, null],
    ['signals that are only late', { ...ACKS, waitsMs: 1400 }, calls, null],
    ['pairs that always or never connect', { ...ACKS, islands: 2 }, calls, 'split'],
  ]) {
    test(`${name}: ${cause ?? 'no cause'}`, async () => {
      const { summary } = await study({ ...roomCommand(behaviour), ...load });
      assert.equal(summary.problems[0].cause?.id ?? null, cause);
    });
  }

  test('pings are late behind a blocked loop, and quick beside a wait', async () => {
    const load = { ...talk, n: 2, duration: '2s', messageRate: 2, timeout: '5s' };
    const blocked = await study({ ...roomCommand({ blocksMs: 300 }), ...load });
    const waiting = await study({ ...roomCommand({ waitsMs: 300 }), ...load });
    assert.ok(blocked.trial.latencyMs.ping.mean > waiting.trial.latencyMs.ping.mean);
  });

  test('a server that answers no ping is sent none to time', async () => {
    const { trial } = await study({ ...roomCommand({ neverPongs: true }), ...talk });
    assert.equal(trial.latencyMs.ping, undefined);
  });
});

describe('the bytes of each event', () => {
  test('a whole list at each join grows as n³, and is the cause of slow joins', async () => {
    const { summary, trial } = await study({
      ...roomCommand({ listsEveryone: 2000 }),
      n: 60,
      threshold: 'roundtrip.p95<1ms',
    });
    const [list, came] = ['list', 'came'].map((name) => trial.events.find((event) => event.name === name));
    assert.deepEqual([trial.events[0], list.messages, came.messages], [list, 1770, 1770]);
    between(list.exponent, 2.6, 3.5);
    assert.equal(summary.problems[0].cause.id, 'fan-out');
  });

  test('as many bytes in announcements of one size are not', async () => {
    const { summary, trial } = await study({
      ...roomCommand({ bulkBytes: 80_000 }),
      n: 60,
      threshold: 'roundtrip.p95<1ms',
    });
    between(trial.events[0].exponent, 1.7, 2.4);
    assert.notEqual(summary.problems[0].cause?.id, 'fan-out');
  });
});
