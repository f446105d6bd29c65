import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { io } from 'socket.io-client';
import ioV2 from 'socket.io-client-v2';
import { RUN, background, tempFile } from './support/harness.js';

const WINDOW_MS = 15;
let applications = 0;

/** A client that keeps its rosters by the rules of EasyRTC's browser client. */
class Peer {
  rosters = {};

  constructor(socket, username) {
    this.username = username;
    this.socket = socket.on('easyrtcCmd', (message, acknowledge) => {
      acknowledge?.({ msgType: 'ack' });
      this.apply(message);
    });
  }

  apply({ msgData }) {
    for (const [name, { roomStatus, clientList, clientListDelta }] of Object.entries(
      msgData?.roomData ?? {},
    )) {
      if (roomStatus === 'leave') delete this.rosters[name];
      else if (clientList) this.rosters[name] = clientList;
      else {
        const roster = (this.rosters[name] ??= {});
        for (const [id, entry] of Object.entries(clientListDelta.updateClient ?? {})) {
          roster[id] ??= entry;
          for (const key of ['apiField', 'presence']) if (key in entry) roster[id][key] = entry[key];
        }
        for (const id of Object.keys(clientListDelta.removeClient ?? {})) delete roster[id];
      }
    }
  }

  ask(msgType, msgData, event = 'easyrtcCmd', extra = {}) {
    return new Promise((resolve) =>
      this.socket.emit(event, { msgType, msgData, ...extra }, (reply) => resolve((this.apply(reply), reply))),
    );
  }

  /** Ids and times differ from server to server. */
  get view() {
    const describeRoom = (roster) =>
      Object.values(roster)
        .map(({ username, presence, apiField }) => JSON.stringify([username, presence, apiField]))
        .sort();
    return Object.fromEntries(
      Object.entries(this.rosters).map(([name, roster]) => [name, describeRoom(roster)]),
    );
  }
}

async function logIn({ url, isClassic }, applicationName, username, room) {
  const peer = new Peer(
    (isClassic ? ioV2 : io)(url, { transports: ['websocket'], forceNew: true, reconnection: false }),
    username,
  );
  peer.token = await peer.ask(
    'authenticate',
    { apiVersion: '1', applicationName, username, roomJoin: { [room]: { roomName: room } } },
    'easyrtcAuth',
  );
  return peer;
}

async function play(server, steps) {
  const application = `app${++applications}`;
  const peers = [];
  for (const [number, [who, action, room, value]] of steps.entries()) {
    const named = { [room]: { roomName: room } };
    const peer = peers[who];
    if (!peer) peers[who] = await logIn(server, application, `user${number}`, room);
    else if (action === 'join') await peer.ask('roomJoin', { roomJoin: named });
    else if (action === 'leave') await peer.ask('roomLeave', { roomLeave: named });
    else if (action === 'presence')
      await peer.ask('setPresence', { setPresence: { show: 'away', status: `s${value}` } });
    else if (action === 'field')
      await peer.ask('setRoomApiField', {
        setRoomApiField: { roomName: room, field: value ? { f: { fieldName: 'f', fieldValue: value } } : {} },
      });
    else if (action === 'wait') await sleep(WINDOW_MS);
    else {
      peer.socket.close();
      delete peers[who];
      await sleep(10);
    }
  }
  const online = peers.filter(Boolean);
  for (let round = 0; round < 2; round++) {
    await sleep(2 * WINDOW_MS);
    await Promise.all(online.map((peer) => peer.ask('getIceConfig')));
  }
  const views = online.map(({ username, view }) => ({ username, view }));
  for (const { socket } of online) socket.close();
  return views;
}

async function serve(t, server, tweak) {
  const { match } = await background(
    t,
    [process.execPath, RUN, 'serve', '--port=0', `--server=${server}`, `--tweak=${tweak}`],
    /http:[^\s,]+/,
  );
  return { url: match, isClassic: server === 'easyrtc' };
}

for (const server of ['open-easyrtc', 'easyrtc']) {
  test(`on ${server}, the roster-keeping tweaks leave every roster as stock does`, async (t) => {
    const tweaks = ['stock', 'dedupe', 'broadcast', `coalesce:window=${WINDOW_MS}ms`];
    const servers = await Promise.all(tweaks.map((tweak) => serve(t, server, tweak)));
    const action = fc.constantFrom(
      'join',
      'join',
      'leave',
      'leave',
      'presence',
      'field',
      'field',
      'wait',
      'quit',
    );
    const step = fc.tuple(fc.nat(3), action, fc.constantFrom('a', 'a', 'b', 'c'), fc.nat(2));
    const rejoinWithFields = [
      [0, '', 'a'],
      [1, '', 'a'],
      [1, 'field', 'a', 1],
      [1, 'wait'],
      [1, 'leave', 'a'],
      [1, 'join', 'a'],
    ];
    const clearedField = [
      [0, '', 'a'],
      [1, '', 'a'],
      [1, 'field', 'a', 1],
      [1, 'field', 'a', 0],
      [2, '', 'a'],
    ];
    const property = fc.asyncProperty(fc.array(step, { minLength: 15, maxLength: 40 }), async (steps) => {
      const [stock, ...others] = await Promise.all(servers.map((each) => play(each, steps)));
      others.forEach((views, at) =>
        assert.deepEqual({ [tweaks[at + 1]]: views }, { [tweaks[at + 1]]: stock }),
      );
    });
    await fc.assert(property, {
      numRuns: 16,
      examples: [[rejoinWithFields], [clearedField]],
      endOnFailure: true,
    });
  });

  test(`on ${server}, rooms fills gaps and answers to the name that was asked for`, async (t) => {
    const target = await serve(t, server, 'rooms:size=2+coalesce');
    const peers = [];
    t.after(() => peers.forEach(({ socket }) => socket.close()));
    for (const name of ['ann', 'bob', 'cat']) peers.push(await logIn(target, 'default', name, 'lobby'));
    const [ann, bob, cat] = peers;
    assert.deepEqual(
      peers.map(({ rosters }) => Object.keys(rosters)),
      [['lobby.1'], ['lobby.1'], ['lobby.2']],
    );
    const heard = new Promise((resolve) => ann.socket.once('easyrtcMsg', resolve));
    await bob.ask('chat', 'hi', 'easyrtcMsg', { targetRoom: 'lobby' });
    assert.equal((await heard).msgData, 'hi');
    await bob.ask('roomLeave', { roomLeave: { lobby: { roomName: 'lobby' } } });
    assert.deepEqual(bob.rosters, {});
    await cat.ask('roomJoin', { roomJoin: { hall: { roomName: 'hall' } } });
    assert.deepEqual(Object.keys(cat.rosters), ['lobby.2', 'hall.1']);
    for (const name of ['dan', 'eve']) peers.push(await logIn(target, 'default', name, 'lobby'));
    assert.deepEqual(
      peers
        .slice(3)
        .flatMap(({ rosters }) => Object.keys(rosters))
        .sort(),
      ['lobby.1', 'lobby.2'],
    );
  });
}

test("under coalesce an application's own listener can still read and trim a token", async (t) => {
  const trim = tempFile(
    'trim.mjs',
    `export default ({ easyrtc: { events } }) => events.on('emitReturnToken', (connection, reply, next) =>
      events.emitDefault('emitReturnToken', connection, (token) => {
        const { clientList } = token.msgData.roomData.a;
        token.msgData.met = Object.keys(clientList).length;
        for (const id in clientList) delete clientList[id];
        reply(token);
      }, next));`,
  );
  const target = await serve(t, 'open-easyrtc', `coalesce+${trim}`);
  const peers = [await logIn(target, 'x', 'ann', 'a'), await logIn(target, 'x', 'bob', 'a')];
  peers.forEach(({ socket }) => socket.close());
  assert.deepEqual(
    peers.map(({ token }) => [token.msgData.met, token.msgData.roomData.a.clientList]),
    [
      [1, {}],
      [2, {}],
    ],
  );
});
