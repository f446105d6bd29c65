import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { createTraffic } from '../../lib/net/traffic.js';
import { createRoute } from '../../lib/net/wire.js';
import { overSocketIo } from '../../lib/protocols/declared/over-socket-io.js';
import { overWebSocket } from '../../lib/protocols/declared/over-websocket.js';
import { loadParser } from '../../lib/protocols/socket-io/parser.js';
import { ROOT, listen, until } from '../support/harness.js';

const require = createRequire(import.meta.url);
const PACKAGES = { 1: 'socket.io-v1', 2: 'socket.io-v2', 3: 'socket.io-v3', 4: 'socket.io' };
const BYTES = Buffer.from([1, 2, 3]);
const FORMS = [BYTES, Uint8Array.of(1, 2, 3).buffer, Uint8Array.of(0, 1, 2, 3).subarray(1)];

function open(t, Client, origin, more) {
  const config = { route: createRoute({ origin }), traffic: createTraffic(), credentials: {} };
  const client = new Client({ ...config, timeoutMs: 3000, acknowledges: true, ...more }, {});
  t.after(() => client.close());
  return client;
}

async function talk(t, socketIo, transport, isFast, parser) {
  const server = createServer();
  const io = require(PACKAGES[socketIo])(server, parser && { parser: require('socket.io-msgpack-parser') });
  t.after(() => io.close());
  const answers = {};
  io.on('connection', (socket) => {
    const question = (name) => socket.emit(name, 1, 2, (...args) => (answers[name] = args));
    question('challenge');
    socket.on('echo', (...args) => args.pop()(null, ...args));
    socket.on('push', (...args) => socket.emit('pushed', ...args));
    socket.on('quiz', () => ['now', 'later', 'ignored'].forEach(question));
  });
  const seen = [];
  const module = {
    skim: () => undefined,
    async login(connection) {
      const { args, reply } = await connection.next(({ event }) => event === 'challenge');
      reply(args[0] + args[1]);
    },
    async receive(_, first, event, message) {
      if (event === 'pushed') seen.push([first, message]);
      if (event === 'now') message.reply('a', FORMS[2]);
      if (event === 'later') await sleep(20).then(() => message.reply('b', 2));
    },
  };
  const dialect = { socketIo, transport, path: '/socket.io', namespace: '/' };
  const client = open(t, overSocketIo(module, ''), await listen(t, server), { dialect, isFast, parser });
  await client.login(null);
  const { connection } = client;
  /** Only the default parser's sizes can be worked out here. */
  const assertSize = ({ bytes }, size) => assert.ok(parser ? bytes > 0 : bytes === size, `${bytes}, ${size}`);

  const ack = await connection.ask({ event: 'echo', args: ['id', 7] });
  assert.deepEqual([ack.event, ack.args], ['echo', [null, 'id', 7]]);
  assertSize(ack, '430[null,"id",7]'.length);
  assert.equal(await connection.request('echo', 'id'), null);
  const binary = await connection.ask({ event: 'echo', args: [...FORMS, { deep: [FORMS[2]] }] });
  assert.deepEqual(binary.args, [null, BYTES, BYTES, BYTES, { deep: [BYTES] }]);

  assertSize(connection.emit({ event: 'push', args: ['from', 2] }), '42["push","from",2]'.length);
  connection.send('push', 'big', new Uint8Array(5000));
  connection.send('push', 'last', 3);
  assert.equal(await connection.waitFor((_, event, { args }) => event === 'pushed' && args[1] === 3), 'last');
  assert.deepEqual(
    seen.map(([first, { args }]) => [first, ...args]),
    [
      ['from', 'from', 2],
      ['big', 'big', Buffer.alloc(5000)],
      ['last', 'last', 3],
    ],
  );
  assert.ok(seen[1][1].bytes > 5000 && seen[1][1].bytes < 5100);
  assertSize(seen[2][1], '42["pushed","last",3]'.length);

  connection.send('quiz');
  await until(() => Object.keys(answers).length === 4, 3000);
  assert.deepEqual(answers, { challenge: [3], now: ['a', BYTES], later: ['b', 2], ignored: [] });
}

for (const socketIo of [1, 2, 3, 4])
  for (const transport of ['websocket', 'polling'])
    for (const isFast of [true, false])
      test(`all arguments pass on Socket.IO ${socketIo}, ${transport}, ${isFast ? 'fast' : 'plain'}`, (t) =>
        talk(t, socketIo, transport, isFast));

test('all arguments pass with the msgpack parser', async (t) => {
  const path = `${ROOT}lib/protocols/socket-io/parsers/msgpack.js`;
  await talk(t, 4, 'websocket', true, await loadParser({ name: 'msgpack', path }));
});

for (const isFast of [true, false]) {
  const connect = async (t, module, options, headers) => {
    const server = createServer();
    const sockets = new WebSocketServer({ server, ...options });
    sockets.on('connection', (socket) =>
      socket.on('message', (data, binary) => socket.send(data, { binary })),
    );
    const more = { dialect: { path: '/' }, isFast, credentials: { headers } };
    const client = open(t, overWebSocket(module, ''), await listen(t, server), more);
    await client.login(null);
    return client.connection;
  };
  const name = isFast ? 'fast' : 'plain';

  test(`a ${name} WebSocket sends every form of bytes as bytes`, async (t) => {
    const connection = await connect(t, {});
    for (const form of [...FORMS, new DataView(FORMS[1])]) {
      assert.equal(connection.emit({ args: [form] }).bytes, 3);
      assert.deepEqual(await connection.next(() => true), { event: '', args: [BYTES], bytes: 3 });
    }
    connection.send({ event: 'a', args: [] });
    assert.deepEqual(await connection.waitFor(() => true), { event: 'a', args: [] });
    assert.throws(() => connection.emit({ args: [1, 2] }), /one value at a time/);
    assert.throws(() => connection.emit('hello'), /as \{ event, args \}/);
  });

  test(`a ${name} WebSocket offers the module's subprotocols and the header's`, async (t) => {
    const offers = [];
    const last = { handleProtocols: (offer) => offers[offers.push([...offer]) - 1].at(-1) };
    const header = { 'sec-websocket-protocol': 'v1 , chat' };
    const chosen = async (...inputs) => (await connect(t, ...inputs)).subprotocol;
    assert.equal(await chosen({}, last, header), 'chat');
    assert.equal(await chosen({ subprotocols: ['protoo'] }, last), 'protoo');
    assert.equal(await chosen({ subprotocols: ['protoo', 'v1'] }, last, header), 'chat');
    assert.deepEqual(offers, [['v1', 'chat'], ['protoo'], ['protoo', 'v1', 'chat']]);
    assert.equal(await chosen({}, { handleProtocols: () => false }, header), '');
    await assert.rejects(chosen({}, { handleProtocols: () => 'other' }, header), {
      code: 'MALFORMED',
      message: /not offered/,
    });
  });
}
