import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Receiver, Sender, WebSocketServer } from 'ws';
import { Failure } from '../lib/base/errors.js';
import { takeStamp } from '../lib/generator/deliveries.js';
import { EasyrtcClient } from '../lib/protocols/easyrtc/client.js';
import { ResponseReader } from '../lib/net/fast-http.js';
import { FrameReader, OPCODE, encodeFrame } from '../lib/net/frames.js';
import { Roster } from '../lib/protocols/easyrtc/roster.js';
import { cutRoster } from '../lib/protocols/easyrtc/token.js';
import { beginUpgrade } from '../lib/net/upgrade.js';
import { createTraffic } from '../lib/net/traffic.js';
import { createRoute } from '../lib/net/wire.js';
import { listen, until } from './support/harness.js';

const frame = (opcode, payload, fin = true) =>
  Buffer.concat(Sender.frame(Buffer.from(payload), { opcode, fin, mask: false }));
const cuts = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const payload = fc.oneof(
  fc.string({ unit: 'grapheme' }),
  fc.constantFrom(125, 126, 65_535, 65_536).map((length) => 'x'.repeat(length)),
);

/** Feeds bytes in pieces through one buffer that is overwritten each time, as the socket's is. */
function feed(reader, bytes, sizes) {
  const shared = Buffer.alloc(300);
  for (let at = 0, turn = 0; at < bytes.length; turn++) {
    const length = bytes.copy(shared.fill(0xff), 0, at, at + sizes[turn % sizes.length]);
    reader.read(shared, length);
    at += length;
  }
}

test('messages come out whole however their frames are fragmented and split', () => {
  fc.assert(
    fc.property(
      fc.array(fc.array(payload, { minLength: 1, maxLength: 3 }), { maxLength: 4 }),
      cuts,
      (messages, sizes) => {
        const bytes = messages.flatMap((parts) =>
          parts.flatMap((part, at) => [
            frame(at ? 0 : 1, part, at === parts.length - 1),
            frame(OPCODE.ping, 'p'),
          ]),
        );
        const got = { [OPCODE.text]: [], [OPCODE.ping]: [] };
        feed(
          new FrameReader({
            onMessage: (opcode, buffer, start, end) => got[opcode].push(buffer.toString('utf8', start, end)),
          }),
          Buffer.concat(bytes),
          sizes,
        );
        assert.deepEqual(
          got[OPCODE.text],
          messages.map((parts) => parts.join('')),
        );
        assert.equal(got[OPCODE.ping].length, messages.flat().length);
      },
    ),
    { numRuns: 50 },
  );
});

test('corrupt bytes are read or refused, and nothing else', () => {
  const attempt = (action) => {
    try {
      action();
    } catch (error) {
      assert.ok(error instanceof Failure, error);
    }
  };
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 200, size: 'max' }), cuts, (noise, sizes) => {
      attempt(() =>
        feed(
          new FrameReader({
            onMessage: (_, buffer, start, end) => assert.ok(start <= end && end <= buffer.length),
          }),
          Buffer.from(noise),
          sizes,
        ),
      );
      attempt(() =>
        feed(
          beginUpgrade('/', {}),
          Buffer.concat([Buffer.from('HTTP/1.1 '), noise, Buffer.from('\r\n\r\n')]),
          sizes,
        ),
      );
    }),
    { numRuns: 1000 },
  );
  assert.throws(() => new FrameReader({}).read(Buffer.from([0x81, 0x81, 1, 2, 3, 4, 5]), 7), {
    code: 'MALFORMED',
  });
});

test('ws reads our frames back, and each has a mask of its own', () => {
  const masks = new Set();
  fc.assert(
    fc.property(payload, (text) => {
      let got;
      const encoded = encodeFrame(OPCODE.text, text);
      masks.add(
        encoded
          .subarray(0, encoded.length - Buffer.byteLength(text))
          .subarray(-4)
          .toString('hex'),
      );
      new Receiver({ isServer: true }).on('message', (data) => (got = String(data))).write(encoded);
      assert.equal(got, text);
    }),
  );
  assert.equal(masks.size, 100);
});

test('a roster is cut from a token and counted, whatever its members are called', () => {
  const nasty = fc.string({ unit: fc.constantFrom('"', '\\', '{', '}', 'é', '"clientList":{') });
  fc.assert(
    fc.property(
      fc.dictionary(nasty, fc.record({ username: nasty, presence: fc.dictionary(nasty, nasty) })),
      (clientList) => {
        const token = (list) =>
          `430${JSON.stringify([{ msgType: 'token', msgData: { roomData: { a: { roomName: 'a', clientList: list } }, easyrtcid: 'me' } }])}`;
        assert.deepEqual(cutRoster(Buffer.from(token(clientList))), {
          text: token({}),
          occupants: Object.keys(clientList).length,
        });
      },
    ),
  );
});

test('a delta that overtakes the token is lost, and strangers are wrong only where none can be', () => {
  const roster = new Roster();
  roster.apply({ a: { clientListDelta: { updateClient: { late: {} } } } });
  roster.apply({ a: { clientList: { me: {}, stranger: {} } } });
  const isRight = (ids, mayBeStranger) =>
    roster.isRight(
      'a',
      ids.map((id) => ({ id })),
      mayBeStranger,
    );
  assert.deepEqual(
    [
      isRight(['me', 'late'], () => true),
      isRight(['me'], (id) => id === 'stranger'),
      isRight(['me'], () => false),
    ],
    [false, true, false],
  );
});

test('over a real socket, the fast transport acknowledges each push once and survives damage', async (t) => {
  const server = createServer();
  const peers = [];
  new WebSocketServer({ server }).on('connection', (socket, { socket: raw }) => {
    const peer = { raw, acks: [], pongs: 0 };
    peers.push(peer);
    socket.on('error', () => {}).on('pong', () => peer.pongs++);
    socket.on('message', (data) =>
      String(data) === '40/ns,' ? socket.send('40/ns,{"sid":"b"}') : peer.acks.push(String(data)),
    );
    socket.send('0{"sid":"a","upgrades":[],"pingInterval":25000,"pingTimeout":20000}');
  });
  const route = createRoute({ origin: await listen(t, server) });
  const dialect = { socketIo: 4, transport: 'websocket', path: '/socket.io', namespace: '/ns' };
  const bodies = [
    '["easyrtcCmd",{"msgData":{"roomData":{}},"msgType":"roomData"}]',
    '["easyrtcCmd",{"msgType":"roomData"}]',
    '["easyrtcMsg",{"msgType":"m"}]',
  ];
  const damage = fc.option(fc.tuple(fc.nat(), fc.nat(255)));

  const property = fc.asyncProperty(
    fc.array(fc.nat(2), { minLength: 1 }),
    fc.nat(),
    damage,
    async (kinds, cut, flip) => {
      const traffic = createTraffic();
      const client = new EasyrtcClient(
        { route, dialect, traffic, credentials: {}, timeoutMs: 5000, acknowledges: true, isFast: true },
        {},
      );
      client.keepRoster();
      await client.connect();
      const peer = peers.at(-1);
      const bytes = Buffer.concat([
        frame(OPCODE.ping, ''),
        ...kinds.map((kind, id) => frame(OPCODE.text, `42/ns,${id * 7}${bodies[kind]}`)),
      ]);
      if (flip) bytes[flip[0] % bytes.length] = flip[1];
      peer.raw.write(bytes.subarray(0, cut % bytes.length));
      await sleep(1);
      peer.raw.write(bytes.subarray(cut % bytes.length, flip ? -1 : undefined));
      if (flip) {
        peer.raw.end();
        await until(() => client.ended);
        assert.match(client.ended.code, /^(MALFORMED|OVERSIZED|CLOSED|ECONNRESET|EPIPE|SERVER_DISCONNECT)$/);
        return;
      }
      await until(() => peer.acks.length === kinds.length);
      assert.deepEqual(peer.acks.sort(), kinds.map((_, id) => `43/ns,${id * 7}[{"msgType":"ack"}]`).sort());
      assert.deepEqual(
        [traffic.updates, traffic.pushes, peer.pongs],
        [kinds.filter((kind) => kind < 2).length, kinds.length, 1],
      );
      client.close();
    },
  );
  await fc.assert(property, { numRuns: 60 });
});

test('an HTTP response comes out whole, by its length or in chunks, however it is split', () => {
  fc.assert(
    fc.property(
      fc.array(fc.string({ unit: 'grapheme', minLength: 1 })),
      fc.boolean(),
      cuts,
      (parts, isChunked, sizes) => {
        const chunks = parts.map((part) => `${Buffer.byteLength(part).toString(16)}\r\n${part}\r\n`);
        const response = isChunked
          ? `HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n${chunks.join('')}0\r\n\r\n`
          : `HTTP/1.1 200 OK\r\nContent-Length: ${Buffer.byteLength(parts.join(''))}\r\n\r\n${parts.join('')}`;
        const reader = new ResponseReader();
        const bodies = [];
        const read = (buffer, length) => bodies.push(reader.read(buffer.subarray(0, length))?.toString());
        feed({ read }, Buffer.from(response), sizes);
        assert.deepEqual(bodies, [...Array(bodies.length - 1).fill(undefined), parts.join('')]);
      },
    ),
  );
});

test('a stamp is counted with its time, and any other text is not', () => {
  const whole = fc.nat({ max: 2 ** 31 });
  const text = fc.string({ unit: fc.constantFrom(...'0123 ', ' 7', '-', '.', 'e', 'é') });
  const made = fc.tuple(fc.nat({ max: 60 }), whole, whole).map((fields) => fields.join(' '));
  fc.assert(
    fc.property(fc.oneof(text, made), (stamp) => {
      const times = [];
      const metrics = { deliveredAt: 0, count() {}, note() {}, time: (_name, ms) => times.push(ms) };
      const shard = { metrics, spec: { params: { connections: 50 }, shards: 1, shard: 0 } };
      takeStamp({ index: 0, shard, client: { wire: {} }, arrivals: { note: () => 'fresh' } }, stamp);
      const [, sender, number, micros] = (/^(\d+) (\d+) (\d+)$/.exec(stamp) ?? []).map(Number);
      assert.deepEqual(times, sender > 0 && sender < 50 && number > 0 ? [0 - micros / 1000] : []);
    }),
    { numRuns: 1000 },
  );
});

test('a stamp that is found without decoding is the one that decoding gives', () => {
  const nasty = fc.string({ unit: fc.constantFrom('"', '\\', 'é', '1 ', '"stamp":"x', '"msgType":"um"') });
  const data = fc.oneof(
    fc.record({ stamp: nasty, text: nasty }),
    fc.record({ inner: fc.record({ stamp: nasty, msgType: fc.constant('um') }), stamp: nasty }),
    nasty,
  );
  fc.assert(
    fc.property(fc.constantFrom('um', 'u', 'um2'), data, fc.boolean(), (msgType, msgData, isKindFirst) => {
      const route = createRoute({ origin: 'http://127.0.0.1' });
      const client = new EasyrtcClient(
        { route, dialect: { namespace: '/' }, traffic: createTraffic(), isFast: true },
        {},
      );
      const heard = [];
      client.onStamp('um', (stamp) => heard.push(stamp));
      const json = Buffer.from(
        JSON.stringify(['easyrtcMsg', isKindFirst ? { msgType, msgData } : { msgData, msgType }]),
      );
      client.shortcut.take(json, 0, json.length, json.length, false);
      assert.deepEqual(heard, msgType === 'um' ? [msgData.stamp] : []);
    }),
    { numRuns: 500 },
  );
});
