import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { Server } from 'socket.io';
import { WebSocketServer } from 'ws';
import { createTraffic } from '../lib/net/traffic.js';
import { createRoute } from '../lib/net/wire.js';
import { EasyrtcClient } from '../lib/protocols/easyrtc/client.js';
import { listen, ownServer, study, until } from './support/harness.js';

async function clientOf(t, server, isFast = true) {
  const route = createRoute({ origin: await listen(t, server) });
  const dialect = { socketIo: 4, transport: 'websocket', path: '/socket.io', namespace: '/' };
  const config = {
    route,
    dialect,
    traffic: createTraffic(),
    credentials: {},
    timeoutMs: 20_000,
    acknowledges: true,
    isFast,
  };
  const client = new EasyrtcClient(config, {});
  t.after(() => client.close());
  return client;
}

/** A server that does the Socket.IO handshake by hand, so that it can then break the rules. */
function handMade(onHandshake) {
  const server = createServer();
  new WebSocketServer({ server }).on('connection', (socket, { socket: raw }) => {
    socket.on('error', () => {}).send('0{"sid":"a","upgrades":[],"pingInterval":25000,"pingTimeout":20000}');
    socket.once('message', () => onHandshake(socket, raw));
  });
  return server;
}

const floods = {
  'WebSocket pings that it does not read': [
    'NOT_READING',
    () => Buffer.concat(Array(500).fill(Buffer.from([0x89, 125, ...Array(125).fill(0)]))),
  ],
  'updates for endless rooms': [
    'ROSTER_FLOOD',
    (turn) => {
      const update = {
        msgData: { roomData: { [`room${turn}`]: { clientList: { someone: {} } } } },
        msgType: 'roomData',
      };
      const packet = Buffer.from(`42${JSON.stringify(['easyrtcCmd', update])}`);
      return Buffer.concat([Buffer.from([0x81, packet.length]), packet]);
    },
  ],
};
for (const isFast of [true, false]) {
  for (const [what, [code, bytesAt]] of Object.entries(floods)) {
    test(`a flood of ${what} ends a ${isFast ? 'fast' : 'plain'} client with ${code}`, async (t) => {
      const server = handMade((socket, raw) => {
        socket.send('40{"sid":"b"}');
        socket.pause();
        const pour = (turn) => raw.write(bytesAt(turn), (error) => error || setImmediate(pour, turn + 1));
        pour(0);
      });
      const client = await clientOf(t, server, isFast);
      client.keepRoster();
      await client.connect();
      await until(() => client.ended);
      assert.equal(client.ended.code, code, client.ended.message);
    });
  }
}

test('events that come before a handshake that never ends are not kept without bound', async (t) => {
  const server = handMade((socket) => {
    const pour = (error) => error || socket.send(`42["x","${'x'.repeat(1e6)}"]`, pour);
    pour();
  });
  await assert.rejects((await clientOf(t, server)).connect(), { code: 'OVERSIZED' });
});

test("a refusal's message may be any object, and its data is shown", async (t) => {
  const server = handMade((socket) =>
    socket.send('44{"message":{"toString":1},"data":{"reason":"jwt expired"}}'),
  );
  await assert.rejects((await clientOf(t, server)).connect(), {
    code: 'HANDSHAKE_REFUSED',
    message: /toString: 1.*jwt expired/,
  });
});

test('typed arrays and views are sent whole', async (t) => {
  const server = createServer();
  new Server(server).on('connection', (socket) =>
    socket.on('bytes', (data, reply) => reply(data.toString('hex'))),
  );
  const client = await clientOf(t, server);
  const floats = new Float32Array([1.5, 2.5, 3.5]);
  const hex = Buffer.from(floats.buffer).toString('hex');
  assert.equal(await client.request('bytes', floats), hex);
  assert.equal(await client.request('bytes', new DataView(floats.buffer, 4, 4)), hex.slice(8, 16));
});

test("a header's value is hidden in the server's own code, and never in a code that we know", async (t) => {
  const codeFor = async (errorCode) => {
    const { url } = await ownServer(t, { refusal: { errorCode, errorText: 'no' } });
    return (await study({ url, n: 1, header: 'X-Mode: AUTH' })).trial.errors[0];
  };
  const [known, foreign] = await Promise.all([codeFor('LOGIN_BAD_AUTH'), codeFor('ECHO_AUTH')]);
  assert.deepEqual([known.code, foreign.code], ['LOGIN_BAD_AUTH', 'ECHO_***']);
  assert.match(known.hint, /--credential/);
});
