import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { test } from 'node:test';
import { until } from '../support/harness.js';
import { listenWith } from './support/listeners.js';
import { stageFor } from './support/stage.js';

const KEEPERS = ['dedupe', 'broadcast', 'coalesce:window=10ms'];
const updatesTo = ({ pushes }) => pushes.filter(({ msgType }) => msgType === 'roomData');

async function overlappingLogins(t, options, order) {
  const parked = [];
  const setUp = listenWith({ getIceConfig: 'waits' }, { wait: (callback) => parked.push(callback) });
  const stage = await stageFor(t, { ...options, setUp });
  const peers = [await stage.connect('ann'), await stage.connect('bob')];
  const logins = [];
  for (const peer of peers) {
    logins.push(peer.logIn(['a']));
    await until(() => parked.length === logins.length);
  }
  for (const at of order) {
    parked[at]();
    await logins[at];
  }
  await stage.settle();
  return peers[0].view.names.a;
}

test('a peer who logs in while a token is slow is not lost', async (t) => {
  for (const tweak of ['stock', ...KEEPERS])
    assert.deepEqual(await overlappingLogins(t, { tweak }, [0, 1]), ['ann', 'bob'], tweak);
});

test('broadcast and coalesce also keep the peers that the stock server loses to a slow token', async (t) => {
  for (const generation of [2, 4]) {
    assert.deepEqual(await overlappingLogins(t, { generation }, [1, 0]), ['ann']);
    for (const tweak of KEEPERS.slice(1))
      assert.deepEqual(await overlappingLogins(t, { generation, tweak }, [1, 0]), ['ann', 'bob'], tweak);
  }
});

test('the work is saved, also beneath a listener that sees every update', async (t) => {
  for (const choices of [{}, { emitEasyrtcCmd: 'hidesSome' }]) {
    const counts = {};
    for (const tweak of ['stock', 'dedupe', 'broadcast', 'coalesce:window=1m', 'silent']) {
      const stage = await stageFor(t, { tweak, setUp: listenWith(choices) });
      const ann = await stage.logIn('ann');
      for (const name of ['bob', 'cat', 'dan']) await stage.logIn(name);
      await ann.leave('a');
      counts[tweak.split(':')[0]] = updatesTo(ann).length;
    }
    assert.deepEqual(counts, { stock: 6, dedupe: 3, broadcast: 3, coalesce: 1, silent: 0 });
  }
});

test("nothing that the application sends overtakes its sender's announcement", async (t) => {
  const stage = await stageFor(t, { tweak: 'coalesce:window=1m' });
  const ann = await stage.logIn('ann');
  const bob = await stage.logIn('bob');
  await ann.setStatus('a reply may');
  assert.equal(ann.view.knows(bob.id), false);
  const isKnown = new Promise((resolve) => ann.socket.on('greet', (id) => resolve(ann.view.knows(id))));
  stage.io.emit('greet', bob.id);
  assert.equal(await isKnown, true);
});

test('a recovered socket that has not logged in again gets nothing', async (t) => {
  for (const tweak of [...KEEPERS, 'relay']) {
    const stage = await stageFor(t, { tweak, ioOptions: { connectionStateRecovery: {} } });
    const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
    stage.io.emit('offset', 'a session can be recovered once it has had an event');
    await stage.settle();
    assert.deepEqual(ann.view.names, { a: ['ann', 'bob'] });
    ann.socket.io.engine.close();
    await until(() => stage.io.sockets.sockets.size === 1);
    const before = ann.pushes.length;
    await stage.logIn('cat');
    await new Promise((resolve) => ann.socket.connect().once('connect', resolve));
    await bob.setStatus('secret');
    await bob.say('secret', { targetRoom: 'a' });
    await stage.settle();
    assert.deepEqual([ann.socket.recovered, ann.pushes.slice(before)], [true, []], tweak);
  }
});

test('a room with the name of a built-in property is no room, as on stock', async (t) => {
  for (const tweak of ['stock', 'coalesce:window=5ms+rooms']) {
    const stage = await stageFor(t, { tweak });
    const ann = await stage.logIn('ann', ['constructor']);
    (await stage.logIn('bob', ['constructor'])).socket.close();
    await stage.settle();
    assert.deepEqual([ann.token.msgType, ann.view.names], ['token', {}], tweak);
  }
});

test('a kept roster follows changes that nobody announced, and survives binary fields', async (t) => {
  for (const generation of [1, 4]) {
    const setUp = listenWith({ authenticated: 'sharesBuffer' });
    const stage = await stageFor(t, { generation, tweak: 'coalesce:window=5ms', setUp });
    const ann = await stage.logIn('$& ann');
    assert.deepEqual(
      [ann.view.names, Buffer.from(ann.token.msgData.field.key.fieldValue)],
      [{ a: ['$& ann'] }, Buffer.from('k')],
    );
    stage.rtc.getConnectionWithEasyrtcid(ann.id, (_, found) => found.setUsername(null, () => {}));
    assert.deepEqual((await stage.logIn('bob')).view.names, { a: ['bob', undefined] });
  }
});

test("a roster is not spliced into another parser's output", async (t) => {
  class Encoder {
    encode = (packet) => [Buffer.from(JSON.stringify(packet))];
  }
  class Decoder extends EventEmitter {
    add = (bytes) => this.emit('decoded', JSON.parse(Buffer.from(bytes)));
    destroy() {}
  }
  const options = { parser: { Encoder, Decoder } };
  const stage = await stageFor(t, { tweak: 'coalesce:window=5ms+relay', ioOptions: options });
  const [ann, bob] = [await stage.logIn('ann', ['a'], options), await stage.logIn('bob', ['a'], options)];
  await bob.say('hi', { targetRoom: 'a' });
  await stage.settle();
  assert.deepEqual(
    [ann.view.names.a, bob.view.names.a, ann.view.heard],
    [['ann', 'bob'], ['ann', 'bob'], [{ msgType: 'chat', msgData: 'hi', targetRoom: 'a', isKnown: true }]],
  );
});

test('no-roster lists only the newcomer, who still hears of later ones', async (t) => {
  const stage = await stageFor(t, { generation: 2, tweak: 'no-roster' });
  const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
  await stage.settle();
  assert.deepEqual([ann.view.names.a, bob.view.names.a], [['ann', 'bob'], ['bob']]);
});

test("the application's own broadcast of an update reaches the others and not the sender", async (t) => {
  const stage = await stageFor(t, { generation: 2, tweak: 'coalesce:window=5ms' });
  const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
  const clientListDelta = { updateClient: { bot: { username: 'bot' } } };
  const msgData = { roomData: { a: { roomName: 'a', roomStatus: 'update', clientListDelta } } };
  stage.io.sockets.connected[ann.socket.id].broadcast.emit('easyrtcCmd', { msgType: 'roomData', msgData });
  await stage.settle();
  assert.deepEqual(
    [ann.view.names.a, bob.view.names.a],
    [
      ['ann', 'bob'],
      ['ann', 'bob', 'bot'],
    ],
  );
});

test('under dedupe, a listener that waits for the ack of each update gets them all', async (t) => {
  let [asked, acked] = [0, 0];
  const setUp = (events) =>
    events.on('emitEasyrtcCmd', (connection, type, message, _, next) => {
      asked++;
      events.emitDefault('emitEasyrtcCmd', connection, type, message, () => acked++, next);
    });
  const stage = await stageFor(t, { tweak: 'dedupe', setUp });
  const [ann] = [await stage.logIn('ann'), await stage.logIn('bob')];
  await stage.settle();
  assert.deepEqual([asked, acked, updatesTo(ann).length], [2, 2, 1]);
});

test('a slow token has the presence of the moment when it is sent, as on stock', async (t) => {
  const parked = [];
  const setUp = listenWith(
    { getIceConfig: 'waits', msgTypeSetPresence: 'tellsNobody' },
    { wait: (go) => (parked.push(go) === 1 ? go() : null) },
  );
  const stage = await stageFor(t, { tweak: 'coalesce', setUp });
  const ann = await stage.logIn('ann');
  const login = stage.logIn('bob');
  await until(() => parked.length === 2);
  await ann.setStatus('busy');
  parked[1]();
  assert.equal((await login).view.rosters.get('a').get(ann.id).presence.status, 'busy');
});
