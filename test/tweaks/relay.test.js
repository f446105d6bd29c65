import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from '../support/harness.js';
import { GENERATIONS, stageFor } from './support/stage.js';

const dataOf = ({ view }) => view.heard.map(({ msgData }) => msgData.sdp ?? msgData);

for (const generation of Object.keys(GENERATIONS).map(Number)) {
  test(`on Socket.IO ${generation}, a burst of room messages, direct ones and offers keeps its order`, async (t) => {
    for (const tweak of ['relay', 'relay:window=10ms+coalesce']) {
      const stage = await stageFor(t, { generation, tweak });
      const receivers = [
        await stage.logIn('ann'),
        await stage.logIn('pol', ['a'], { transports: ['polling'] }),
      ];
      const [outsider, stranger] = [await stage.logIn('out', ['b']), await stage.connect('nobody')];
      const bob = await stage.logIn('bob');
      // Socket.IO 1 polls in a character encoding that the newer client misreads.
      const letter = generation === 1 ? 'e' : 'é';
      // On each side of the lengths at which a WebSocket frame's header grows.
      const texts = Array.from({ length: 30 }, (_, at) =>
        `${at}${letter}`.padEnd(at === 9 ? 70_000 : 5 * at),
      );
      const replies = texts.flatMap((text, at) => {
        if (at % 3 === 0) return bob.say(text, { targetRoom: 'a' });
        return receivers.map((to) =>
          at % 3 === 1 ? bob.offer(text, to) : bob.say(text, { targetEasyrtcid: to.id }),
        );
      });
      assert.ok((await Promise.all(replies)).every(({ msgType }) => msgType === 'ack'));
      await stage.settle();
      for (const receiver of receivers) {
        assert.deepEqual(dataOf(receiver), texts, tweak);
        assert.ok(receiver.view.heard.every(({ isKnown }) => isKnown));
      }
      assert.deepEqual([dataOf(bob), dataOf(outsider), stranger.pushes], [[], [], []]);
    }
  });

  test(`on Socket.IO ${generation}, a receiver that stops reading is cut off, and the rest lose nothing`, async (t) => {
    const ioOptions = { perMessageDeflate: false };
    const stage = await stageFor(t, { generation, tweak: 'relay:window=5ms:backlog=1MB', ioOptions });
    const accepted = new Promise((resolve) => stage.io.once('connection', resolve));
    const deaf = await stage.logIn('deaf');
    const remote = await accepted;
    const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
    deaf.socket.io.engine.transport.ws._socket.pause();
    t.after(() => deaf.socket.io.engine.transport.ws?.terminate());
    let sent = 0;
    for (; remote.connected; sent++) {
      assert.ok(sent < 300, 'it is still connected, 60 MB behind');
      await bob.say('x'.repeat(200_000), { targetRoom: 'a' });
      await ann.sync();
    }
    await until(() => ann.view.names.a.length === 2 && ann.view.heard.length === sent);
  });
}

test("a room message is encoded once, and EasyRTC's checks on its sender stand", async (t) => {
  const stage = await stageFor(t, { tweak: 'relay' });
  const peers = [];
  for (const room of ['a', 'a', 'a', 'a', 'b']) peers.push(await stage.logIn('ann', [room]));
  const encode = t.mock.method(stage.io.encoder, 'encode');
  const codes = [];
  for (const [from, to] of [
    [0, { targetRoom: 'a' }],
    [4, { targetRoom: 'a' }],
    [0, { targetRoom: 'a b' }],
    [0, { targetRoom: 'a', targetGroup: 'g' }],
  ])
    codes.push((await peers[from].say('hi', { ...to, senderEasyrtcid: 'forged' })).msgData?.errorCode);
  await stage.settle();
  assert.deepEqual(codes, [undefined, 'MSG_REJECT_TARGET_ROOM', 'MSG_REJECT_TARGET_ROOM', undefined]);
  assert.deepEqual(peers.map(dataOf), [[], ['hi'], ['hi'], ['hi'], []]);
  assert.equal(peers[1].pushes.at(-1).senderEasyrtcid, peers[0].id);
  assert.equal(encode.mock.calls.filter((call) => call.arguments[0].data[0] === 'easyrtcMsg').length, 1);
});

test('a window gathers messages into one write, and a disconnect does not lose them', async (t) => {
  const stage = await stageFor(t, { tweak: 'relay:window=1m' });
  const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
  const remote = stage.io.sockets.sockets.get(ann.socket.id);
  const batches = [];
  remote.conn.transport.socket._socket.write = new Proxy(remote.conn.transport.socket._socket.write, {
    apply: (write, stream, args) => (
      batches.push(String(args[0]).match(/easyrtcMsg/g)?.length),
      write.apply(stream, args)
    ),
  });
  for (const text of ['1', '2', '3']) bob.say(text, { targetRoom: 'a' });
  await bob.sync();
  assert.deepEqual(batches, []);
  remote.disconnect();
  await until(() => !ann.socket.connected);
  assert.deepEqual([batches.filter(Boolean), dataOf(ann)], [[3], ['1', '2', '3']]);
});
