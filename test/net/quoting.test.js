import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import net from 'node:net';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { Server } from 'socket.io';
import { EventCounts } from '../../lib/net/event-counts.js';
import { excerpt } from '../../lib/net/excerpt.js';
import { createTraffic } from '../../lib/net/traffic.js';
import { createRoute } from '../../lib/net/wire.js';
import { EasyrtcClient } from '../../lib/protocols/easyrtc/client.js';
import { WebSocketClient } from '../../lib/protocols/websocket/client.js';
import { createStream } from '../../lib/record/stream.js';
import { listen } from '../support/harness.js';

function clientOf(Client, origin, isFast, transport = 'websocket') {
  const dialect = { socketIo: 4, transport, path: '/socket.io', namespace: '/' };
  const route = createRoute({ origin });
  return new Client(
    { route, dialect, isFast, traffic: createTraffic(), credentials: {}, timeoutMs: 20_000 },
    {},
  );
}

const PAGE = '<html><head><title>Oops</title></head><body><h1>Room\n is full</h1></body></html>';
const zipped = gzipSync(PAGE);
const ANSWERS = {
  'with a length': [`content-length: ${PAGE.length}\r\n\r\n`, PAGE],
  'in chunks': ['transfer-encoding: chunked\r\n\r\n', `${PAGE.length.toString(16)}\r\n${PAGE}\r\n0\r\n\r\n`],
  'up to the close': ['\r\n', PAGE],
  compressed: [`content-encoding: gzip\r\ncontent-length: ${zipped.length}\r\n\r\n`, zipped],
  'that never comes': ['content-length: 10\r\n\r\n'],
};

for (const [name, [head, body]] of Object.entries(ANSWERS)) {
  test(`a refusal keeps its status, and quotes a body ${name}`, async (t) => {
    const refuse = (socket) => {
      socket.write(`HTTP/1.1 503 Service Unavailable\r\n${head}`);
      if (body) setTimeout(() => socket.end(body), 5);
    };
    const url = await listen(
      t,
      net.createServer((socket) => socket.once('data', () => refuse(socket))),
    );
    const ways = [[WebSocketClient], [EasyrtcClient], ...(body ? [[EasyrtcClient, 'polling']] : [])];
    const clients = ways.flatMap(([Client, transport]) =>
      [true, false].map((isFast) => clientOf(Client, url, isFast, transport)),
    );
    const failures = await Promise.all(clients.map((client) => client.connect().catch((error) => error)));
    assert.deepEqual(
      failures.map(({ code, message }) => [code, /"(.*)"/.exec(message)?.[1]]),
      clients.map(() => ['HTTP_503', body && 'Room is full']),
    );
  });
}

for (const isFast of [true, false]) {
  test(`a ${isFast ? 'fast' : 'plain'} Socket.IO client counts events, pings twice at once and quotes a close`, async (t) => {
    const server = createServer();
    const io = new Server(server);
    io.on('connection', (socket) => {
      socket.on('ask', (reply) => (socket.emit('news', 1), socket.emit('news', 22), reply()));
      socket.on('bye', () => socket.conn.transport.socket.close(4000, 'over quota'));
    });
    t.after(() => io.close());
    const client = clientOf(EasyrtcClient, await listen(t, server), isFast);
    await client.request('ask');
    assert.deepEqual(client.config.traffic.events.tick(), [
      { name: 'news', messages: 2, bytes: 25 },
      { name: '(replies)', messages: 1, bytes: 5 },
    ]);
    await Promise.all([client.pingWebSocket(20_000), client.pingWebSocket(20_000)]);
    await assert.rejects(client.request('bye'), { code: 'CLOSED', message: /4000 \(over quota\)/ });
  });
}

test('an event is named by a field near the start, and the names are bounded', () => {
  const events = new EventCounts();
  const read = (text) => events.read(Buffer.from(text), 0, text.length, 1);
  const texts = [
    '{"type":"a"}',
    '{"type":"ab"}',
    '{"id":7,"event":"a"}',
    '["a",1]',
    '{"op":1}',
    '{"op":12}',
    '{"x":{"type":"a"}}',
    '',
  ];
  [...texts, ...texts].forEach(read);
  assert.deepEqual(
    events.tick().map(({ name, messages }) => [name, messages]),
    [
      ['a', 6],
      ['ab', 2],
      ['1', 2],
      ['12', 2],
      ['(other)', 4],
    ],
  );
  for (let number = 0; number < 1000; number++) read(`["user-${number}"]`);
  assert.equal(events.all.length, 32);
  assert.equal(
    events.all.reduce((sum, { messages }) => sum + messages, 0),
    1016,
  );
});

test('neither a quote nor the name of an event keeps a part of a secret', () => {
  assert.equal(excerpt('bad token hunter2hunter2', 16), 'bad token …');
  const lines = [];
  const publish = createStream((text) => text.replace('hunter2', '***'), [(line) => lines.push(line)]);
  publish('tick', { events: [{ name: 'for hunter2' }] });
  assert.equal(lines[0].events[0].name, 'for ***');
});
