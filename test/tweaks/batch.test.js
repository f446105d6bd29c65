import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Server } from 'socket.io';
import { WebSocket, WebSocketServer } from 'ws';
import { expandTweaks } from '../../lib/plan/tweak-specs.js';
import { batch } from '../../server/tweaks/index.js';
import { ROOT, background, listen, tempFile, tempPath, until } from '../support/harness.js';

/** A connection whose window ends only when the test says so. */
async function connect(t, makeHost = (server) => new WebSocketServer({ server })) {
  batch({ options: { window: 20 } });
  const server = createServer();
  const host = makeHost(server);
  const client = new WebSocket(`${await listen(t, server)}/socket.io/?EIO=4&transport=websocket`);
  t.after(() => client.terminate());
  const heard = [];
  client.on('message', (data) => heard.push(data.length > 100 ? data.length : String(data)));
  if (host instanceof Server) client.once('message', () => client.send('40'));
  const [[socket]] = await Promise.all([once(host, 'connection'), once(client, 'open')]);
  if (host instanceof Server) await until(() => heard.length === 2);
  heard.length = 0;
  const timers = [];
  const { setTimeout } = globalThis;
  t.mock.method(globalThis, 'setTimeout', (run, ms, ...rest) =>
    ms === 20 ? (timers.push(run), { unref() {} }) : setTimeout(run, ms, ...rest),
  );
  const stream = (socket.conn?.transport.socket ?? socket)._socket;
  const before = stream.bytesWritten;
  const endWindow = () => timers.splice(0).forEach((run) => run());
  return { client, socket, heard, endWindow, written: () => stream.bytesWritten - before };
}

const runScript = (source) =>
  spawnSync(process.execPath, ['-e', `const { batch } = require('./server/tweaks'); ${source}`], {
    cwd: ROOT,
    encoding: 'utf8',
  });

test('on Socket.IO, all that was emitted goes out after one window, volatile events too', async (t) => {
  const { socket, heard, endWindow, written } = await connect(t, (server) => new Server(server));
  for (const number of [1, 2, 3]) {
    socket.volatile.emit('cursor', number);
    socket.emit('chat', number);
    await nextTurn();
  }
  assert.equal(written(), 0);
  endWindow();
  await until(() => heard.length === 6, 5000);
  assert.deepEqual(
    heard,
    [1, 2, 3].flatMap((number) => [`42["cursor",${number}]`, `42["chat",${number}]`]),
  );
});

test("Engine.IO's ping does not wait for the window", async (t) => {
  const { socket, heard } = await connect(t, (server) => new Server(server));
  socket.conn.sendPacket('ping');
  await until(() => heard.includes('2'), 5000);
});

test("a pong does not wait, nor overtake, and the server's own clients are not batched", async (t) => {
  const { client, socket, heard, written } = await connect(t);
  socket.send('first');
  client.send('at once');
  await once(socket, 'message');
  assert.deepEqual([written(), socket.bufferedAmount], [0, 0]);
  client.ping();
  await once(client, 'pong');
  assert.deepEqual(heard, ['first']);
});

test('frames that come whole in one buffer, as those of relay do, are held as they are', async (t) => {
  const { socket, heard, endWindow, written } = await connect(t);
  socket._sender.sendFrame([Buffer.from('\x81\x03one\x81\x03two', 'latin1')]);
  socket.send('three');
  endWindow();
  assert.equal(written(), 17);
  await until(() => heard.length === 3, 5000);
  assert.deepEqual(heard, ['one', 'two', 'three']);
});

test('a client that does not read holds up its callbacks, and its backlog is counted and not copied', async (t) => {
  const { client, socket, heard, endWindow } = await connect(t);
  client.pause();
  const shared = Buffer.alloc(10_000);
  const counts = { sent: 0, calledBack: 0 };
  const send = () => socket.send(shared, () => counts.calledBack++) ?? counts.sent++;
  while (socket.bufferedAmount < 1e6) {
    send();
    endWindow();
    await nextTurn();
  }
  const before = [socket.bufferedAmount, process.memoryUsage().arrayBuffers];
  for (let left = 1000; left > 0; left--) send();
  assert.equal(socket.bufferedAmount - before[0], 1000 * 10_004);
  assert.ok(process.memoryUsage().arrayBuffers - before[1] < 1e6);
  await nextTurn();
  assert.ok(counts.sent - counts.calledBack > 1000);
  client.resume();
  await until(() => heard.length === counts.sent && counts.calledBack === counts.sent);
});

test('what was sent before process.exit arrives, with the tweak deployed twice', async (t) => {
  const source = `
    const server = new (require('${ROOT}node_modules/ws').Server)({ host: '127.0.0.1', port: 0 });
    for (const window of [20, 1000]) require('${ROOT}server/tweaks').batch({ options: { window } });
    server.on('listening', () => console.log(server.address().port));
    server.on('connection', (socket) => socket.send('goodbye', () => process.exit()));`;
  const { match } = await background(t, [process.execPath, tempFile('exits.cjs', source)], /\d+(?=\n)/);
  const heard = [];
  const client = new WebSocket(`ws://127.0.0.1:${match}`).on('message', (data) => heard.push(String(data)));
  await once(client, 'close');
  assert.deepEqual(heard, ['goodbye']);
});

test('it refuses a server that it was not tested on', () => {
  // The library is not on npm, so a file of its name stands in for it.
  const folder = join(tempPath('modules'), 'uWebSockets.js');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'uws.js'), '');
  for (const [setUp, reason] of [
    ['', /it finds no ws/],
    ["require('socket.io-v1')(require('http').createServer())", /it cannot serve ws 1\.1\.5/],
    [`require('socket.io'); require('${folder}/uws.js')`, /it cannot serve uWebSockets\.js/],
  ]) {
    const { stdout } = runScript(`${setUp}; try { batch(); } catch (error) { console.log(error.message); }`);
    assert.match(stdout, /^The tweak batch cannot start: .* It serves ws 7\.4 to 8/);
    assert.match(stdout, reason);
  }
});

test('it warns when clients come through an old ws beside one that it serves', () => {
  const { stderr } = runScript(`
    const server = require('http').createServer().listen(0, '127.0.0.1', () =>
      new (require('ws'))('ws://127.0.0.1:' + server.address().port + '/socket.io/?EIO=3&transport=websocket')
        .on('message', () => process.exit()));
    require('ws');
    require('socket.io-v1')(server);
    batch();`);
  assert.match(stderr, /The tweak batch cannot serve ws 1\.1\.5, whose clients are served as on stock/);
});

test("--tweak takes batch with any protocol, and EasyRTC's tweaks only with EasyRTC", () => {
  assert.deepEqual(expandTweaks(['stock', 'batch:window=5ms', '20ms'], 'peerjs'), [
    'stock',
    'batch:window=5ms',
    'batch:window=20ms',
  ]);
  assert.throws(() => expandTweaks(['batch+relay'], 'peerjs'), /relay is for EasyRTC.*peerjs; use batch/);
  assert.throws(() => expandTweaks(['batch:window=2s']), /batch:window: expected a duration from 1ms to 1s/);
});
