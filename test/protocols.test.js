import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { buildPlan } from '../lib/plan/plan.js';
import { Roster } from '../lib/protocols/declared/roster.js';
import * as naf from '../lib/protocols/naf/index.js';
import * as yWebrtc from '../lib/protocols/y-webrtc/index.js';
import { study } from './support/harness.js';
import { realServer } from './support/real-servers.js';

const N = 20;

async function joins(t, protocol) {
  const { url } = await realServer(t, protocol);
  const { summary, trial } = await study({ protocol, url, n: N, c: 1 });
  assert.deepEqual([summary.verdict.passed, trial.clients.joined], [true, N]);
  return trial;
}

test('PeerJS answers n joins with n OPEN', async (t) => {
  const { generator, roomUpdates } = await joins(t, 'peerjs');
  assert.deepEqual([generator.bytesRead, roomUpdates.messages], [N * '{"type":"OPEN"}'.length, 0]);
});

test('y-webrtc answers n joins with n(n+1)/2 announcements', async (t) => {
  const { roomUpdates, rosters } = await joins(t, 'y-webrtc');
  assert.deepEqual([roomUpdates.messages, rosters], [(N * (N + 1)) / 2, null]);
});

test('networked-aframe answers n joins with n(n+1)/2 lists of n(n+1)(2n+1)/6 entries', async (t) => {
  const { roomUpdates, rosters } = await joins(t, 'naf');
  const [lists, entries] = [(N * (N + 1)) / 2, (N * (N + 1) * (2 * N + 1)) / 6];
  const entryBytes = `"${'i'.repeat(20)}":${Date.now()},`.length;
  const listBytes = '42["occupantsChanged",{"occupants":{}}]'.length - ','.length;
  assert.equal(roomUpdates.messages, lists);
  assert.equal(roomUpdates.bytes, lists * listBytes + entries * entryBytes);
  assert.deepEqual([rosters.checked, rosters.wrong], [N, 0]);
});

test('what a protocol cannot do is refused at the start, with the reason', async () => {
  const url = 'localhost:1';
  for (const [options, reason] of [
    [
      { protocol: 'peerjs', url, scenario: 'broadcast' },
      /needs messages to a whole room, which PeerJS does not/,
    ],
    [{ protocol: 'peerjs', url, scenario: 'avatars' }, /needs rooms and messages to a whole room/],
    [{ protocol: 'naf', url, scenario: 'presence' }, /needs presence, which networked-aframe does not/],
    [{ protocol: 'y-webrtc' }, /name your y-webrtc server with --url or --server-cmd/],
    [{ protocol: 'naf', serverCmd: 'true', tweak: 'coalesce' }, /--tweak.* does not apply to naf/],
    [{ protocol: 'peerjs', url, transport: 'polling' }, /--transport is for Socket.IO/],
    [{ protocol: 'peerjs', url, auth: 'a=b' }, /--auth is for Socket.IO/],
    [{ protocol: 'peer', url }, /cannot find "peer".*peerjs/],
  ])
    await assert.rejects(buildPlan('run', options), { name: 'UsageError', message: reason });
});

test('skimming never reads a message otherwise than decoding does', () => {
  const text = fc.oneof(fc.string(), fc.constantFrom('"', '\\', 'a","stamp":"b', 'é'.repeat(130)));
  let skimmed = 0;
  fc.assert(
    fc.property(text, text, text, text, text, (room, id, kind, stamp, to) => {
      for (const [module, encode] of [
        [yWebrtc, (message) => JSON.stringify(message)],
        [naf, (...event) => JSON.stringify(event)],
      ]) {
        for (const isDirect of [false, true]) {
          let head;
          const connection = { id, room, state: {}, send: (...message) => (head = encode(...message)) };
          if (isDirect) module.sendTo(connection, to, kind, { stamp });
          else module.broadcast(connection, kind, { stamp });
          const seen = module.skim(Buffer.from(head).toString('utf8', 0, 256)) ?? {};
          const truth = { from: id, kind, stamp, to: isDirect ? to : undefined };
          for (const [key, value] of Object.entries(seen))
            if (value !== undefined) assert.equal(value, truth[key]);
          if (seen.stamp !== undefined) skimmed++;
        }
      }
    }),
  );
  assert.ok(skimmed > 5);
});

test('a roster is wrong when it lacks a member or keeps one who has left', () => {
  const roster = new Roster({ id: 'me' });
  const isRight = (...ids) =>
    roster.isRight(
      'room',
      ids.map((id) => ({ id })),
      (id) => id === 'stranger',
    );
  roster.apply({ all: ['a', 'stranger'] });
  assert.deepEqual([isRight('me', 'a'), isRight('me', 'a', 'b'), isRight('me')], [true, false, false]);
  roster.apply({ added: ['b'], removed: ['a'] });
  assert.deepEqual([isRight('me', 'b'), isRight('me', 'a', 'b')], [true, false]);
});
