import assert from 'node:assert/strict';
import { test } from 'node:test';
import { listenWith } from './support/listeners.js';
import { stageFor } from './support/stage.js';

const roomsOf = ({ view }) => [...view.rosters.keys()];
const heardBy = ({ view }) => view.heard.map(({ targetRoom, msgData }) => `${targetRoom} ${msgData}`);

for (const generation of [2, 4]) {
  test(`on Socket.IO ${generation}, rooms fills gaps and answers to either name`, async (t) => {
    const stage = await stageFor(t, { generation, tweak: 'rooms:size=2+coalesce:window=5ms' });
    const enter = (name) => stage.logIn(name, ['lobby']);
    const [ann, bob, cat] = [await enter('ann'), await enter('bob'), await enter('cat')];
    await stage.settle();
    assert.deepEqual(
      [ann.view.names, cat.view.names],
      [{ 'lobby.1': ['ann', 'bob'] }, { 'lobby.2': ['cat'] }],
    );
    await bob.leave('lobby.1');
    await cat.join('hall');
    assert.deepEqual([roomsOf(bob), roomsOf(cat)], [[], ['lobby.2', 'hall.1']]);
    const later = [await enter('dan'), await enter('eve')];
    assert.deepEqual(later.flatMap(roomsOf).sort(), ['lobby.1', 'lobby.2']);
  });

  test(`on Socket.IO ${generation}, a guard sees the name that was asked for, and a part's name opens nothing`, async (t) => {
    const setUp = (events) => {
      events.on('roomJoin', (connection, name, parameter, callback) =>
        name === 'staff' && connection.getUsername() !== 'boss'
          ? callback(new Error('staff only'))
          : events.emitDefault('roomJoin', connection, name, parameter, callback),
      );
    };
    const stage = await stageFor(t, { generation, tweak: 'rooms', setUp });
    const [boss, guest] = [await stage.logIn('boss', ['staff']), await stage.logIn('guest', ['a'])];
    assert.equal((await guest.join('staff')).msgType, 'error');
    await guest.say('let me in', { targetRoom: 'staff.1' });
    await guest.join('staff.1');
    await boss.say('secret', { targetRoom: 'staff.1' });
    const returning = await stage.logIn('guest', { 'staff.1': { roomName: 'staff.1', roomStatus: 'join' } });
    await stage.settle();
    assert.deepEqual(
      [boss.view.names, roomsOf(guest), heardBy(boss), heardBy(guest), returning.token.msgType],
      [{ 'staff.1': ['boss'] }, ['a.1', 'staff.1.1'], [], [], 'error'],
    );
  });
}

test('a room message stays in its part, whoever relays it', async (t) => {
  for (const [tweak, easyrtcMsg] of [
    ['rooms:size=2'],
    ['rooms:size=2+relay'],
    ['rooms:size=2', 'relaysItself'],
  ]) {
    const stage = await stageFor(t, { tweak, setUp: listenWith({ easyrtcMsg }) });
    const [ann, bob, cat] = [await stage.logIn('ann'), await stage.logIn('bob'), await stage.logIn('cat')];
    for (const targetRoom of ['a', 'a.1']) await bob.say('hi', { targetRoom });
    await stage.settle();
    assert.deepEqual([heardBy(ann), heardBy(cat)], [['a.1 hi', 'a.1 hi'], []], tweak);
  }
});

test("a room's limit, and a ban on new rooms, apply to the whole room", async (t) => {
  const rtcOptions = { roomMaxConnection: 2, roomAutoCreateEnable: false };
  const stage = await stageFor(t, { tweak: 'rooms:size=1', rtcOptions });
  const outcomes = [];
  for (const room of ['default', 'default', 'default', 'new']) {
    const peer = await stage.logIn('ann', [room]);
    outcomes.push(peer.token.msgData.errorCode ?? roomsOf(peer)[0]);
  }
  assert.deepEqual(outcomes, ['default.1', 'default.2', 'LOGIN_GEN_FAIL', 'LOGIN_BAD_ROOM']);
});

test('a browser that logs in again with the names of its parts is in each room once', async (t) => {
  const long = 'a-name-of-thirty-two-characters.';
  const stage = await stageFor(t, { tweak: 'rooms' });
  const { token } = await stage.logIn('ann', [long, 'default']);
  const again = await stage.logIn('ann', { [long]: { roomName: long }, ...token.msgData.roomData });
  assert.deepEqual(roomsOf(again), Object.keys(token.msgData.roomData));
  assert.ok(roomsOf(again).every((name) => name.length <= 32));
});

test('a client that comes back gets its own part again, while that has a seat', async (t) => {
  const stage = await stageFor(t, { tweak: 'rooms:size=2' });
  const peers = [];
  for (const name of ['ann', 'bob', 'cat', 'dan']) peers.push(await stage.logIn(name));
  const [ann, , cat, dan] = peers;
  for (const peer of [ann, dan]) await peer.leave('a');
  const back = (name, part) => stage.logIn(name, { [part]: { roomName: part, roomStatus: 'join' } });
  const returned = [await back('dan', 'a.2'), await back('eve', 'a.2')];
  // As after a restart of the server, these ask for a part that nobody is in.
  returned.push(await back('fay', 'a.7'), await back('gus', 'a.7'), await stage.logIn('hal'));
  await stage.settle();
  assert.deepEqual(returned.flatMap(roomsOf), ['a.2', 'a.1', 'a.7', 'a.7', 'a.3']);
  assert.deepEqual(cat.view.names, { 'a.2': ['cat', 'dan'] });
});
