/** The tweaks on servers whose Socket.IO is set up otherwise than by default. */
import assert from 'node:assert/strict';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { ROOT, tempPath, until } from '../support/harness.js';
import { freshEasyrtc, require, stageFor } from './support/stage.js';

/** The Redis Streams adapter is this class, with a round trip to Redis for the wait. */
class DistantAdapter extends require('socket.io-adapter').ClusterAdapter {
  doPublish = () => sleep(10, '1-0');
}

test('with recovery and an adapter that answers later, messages keep their order', async (t) => {
  for (const tweak of ['relay', 'relay+dedupe', 'relay:window=5ms+coalesce:window=5ms']) {
    const ioOptions = { connectionStateRecovery: {}, adapter: DistantAdapter };
    const stage = await stageFor(t, { tweak, ioOptions });
    const [ann, bob] = [await stage.logIn('ann'), await stage.logIn('bob')];
    bob.say('1', { targetEasyrtcid: ann.id });
    bob.say('2', { targetRoom: 'a' });
    bob.offer('3', ann);
    bob.say('4', { targetRoom: 'a' });
    await until(() => ann.view.heard.length === 4);
    assert.deepEqual(
      ann.view.heard.map(({ msgData, isKnown }) => [msgData.sdp ?? msgData, isKnown]),
      ['1', '2', '3', '4'].map((text) => [text, true]),
      tweak,
    );
  }
});

test("Engine.IO's flush and drain listeners see the tweaks' writes", async (t) => {
  for (const generation of [2, 4]) {
    const stage = await stageFor(t, { generation, tweak: 'relay', ioOptions: { perMessageDeflate: false } });
    const accepted = new Promise((resolve) => stage.io.once('connection', resolve));
    await stage.logIn('ann');
    const [{ conn }, bob] = [await accepted, await stage.logIn('bob')];
    for (const emitter of [conn, stage.io.engine]) {
      for (const event of ['flush', 'drain']) {
        await stage.settle();
        let count = 0;
        const listener = (from) => (count += Number(emitter === conn || from === conn));
        emitter.on(event, listener);
        await bob.say('hi', { targetRoom: 'a' });
        emitter.off(event, listener);
        assert.equal(count, 1, `${event} on Socket.IO ${generation}`);
      }
    }
  }
});

test('on uWebSockets.js, a receiver is cut off at the backlog, or once a message to it is dropped', async (t) => {
  const { WebSocket } = require(join(ROOT, 'node_modules/engine.io/build/transports-uws/websocket.js'));
  for (const [maxBackpressure, expected] of [
    [Infinity, 11],
    [250_000, 4],
  ]) {
    const stage = await stageFor(t, { tweak: 'relay:backlog=1MB' });
    const [deaf, bob] = [await stage.logIn('deaf'), await stage.logIn('bob')];
    await stage.settle();
    // The library is not on npm, so Engine.IO's transport for it gets a socket that acts as a stalled one does.
    let buffered = 0;
    const socket = {
      send: (data) => (buffered > maxBackpressure ? 2 : ((buffered += data.length), 0)),
      getBufferedAmount: () => buffered,
      close: t.mock.fn(),
      end() {},
    };
    const remote = stage.io.sockets.sockets.get(deaf.socket.id);
    remote.conn.setTransport(Object.assign(new WebSocket({ _query: { EIO: '4' } }, {}), { socket }));
    remote.conn.transport.writable = true;
    let sent = 0;
    for (; remote.connected && sent < 20; sent++) {
      await bob.say('x'.repeat(100_000), { targetRoom: 'a' });
      await bob.sync();
    }
    assert.deepEqual([sent, socket.close.mock.callCount()], [expected, 1]);
  }
});

test('a tweak refuses a major version of Socket.IO that it was not tested on', () => {
  const folder = tempPath('socket.io');
  cpSync(join(ROOT, 'node_modules/socket.io/dist'), join(folder, 'dist'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ name: 'socket.io', version: '5.0.0' }));
  const install = (io) => require('signalbench/tweaks/relay')({ easyrtc: freshEasyrtc('open-easyrtc'), io });
  const later = require(join(folder, 'dist/index.js'))({ serveClient: false });
  for (const io of [later, later.of('/rtc')]) assert.throws(() => install(io), /Socket\.IO 5\.0\.0/);

  const app = tempPath('app');
  mkdirSync(join(app, 'lib'), { recursive: true });
  symlinkSync(join(ROOT, 'node_modules'), join(app, 'node_modules'));
  writeFileSync(join(app, 'package.json'), JSON.stringify({ name: 'app', version: '7.0.0' }));
  writeFileSync(join(app, 'lib/index.js'), "module.exports = class extends require('socket.io').Server {};");
  delete require.cache[require.resolve('socket.io')];
  const Own = require(join(app, 'lib/index.js'));
  for (const io of [new Own(), new Own().of('/rtc')]) install(io);
});
