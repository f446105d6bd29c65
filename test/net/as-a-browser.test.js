import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { test } from 'node:test';
import zlib from 'node:zlib';
import { WebSocketServer } from 'ws';
import { createTraffic } from '../../lib/net/traffic.js';
import { createRoute } from '../../lib/net/wire.js';
import { EasyrtcClient } from '../../lib/protocols/easyrtc/client.js';
import { WebSocketClient } from '../../lib/protocols/websocket/client.js';
import { listen, until } from '../support/harness.js';

const require = createRequire(import.meta.url);
const CHROMES_OFFER = 'permessage-deflate; client_max_window_bits';
const COMPRESSED_TEXT = 0xc1;
const LONG = randomBytes(3000).toString('hex');

function open(t, Client, origin, dialect, isFast) {
  const route = createRoute({ origin });
  const config = { route, dialect, isFast, traffic: createTraffic(), credentials: {}, timeoutMs: 2000 };
  const client = new Client({ ...config, acknowledges: true }, {});
  t.after(() => client.close());
  return client;
}

async function socketIoServer(t, generation, options) {
  const server = createServer();
  const io = require(generation === 2 ? 'socket.io-v2' : 'socket.io')(server, options);
  io.on('connection', (socket) => socket.on('echo', (text, reply) => reply(text)));
  const origin = await listen(t, server);
  t.after(() => io.close());
  const dialect = { socketIo: generation, path: '/socket.io', namespace: '/' };
  const connect = (transport, isFast) => open(t, EasyrtcClient, origin, { ...dialect, transport }, isFast);
  return { server, io, connect };
}

for (const isFast of [true, false]) {
  const which = isFast ? 'the fast client' : 'the plain client';

  test(`${which} compresses on a plain WebSocket, on whichever terms the server sets`, async (t) => {
    for (const terms of [
      { threshold: 0 },
      { serverNoContextTakeover: true, clientNoContextTakeover: true },
      { serverMaxWindowBits: 9, clientMaxWindowBits: 9, threshold: 10 },
    ]) {
      const server = createServer();
      const seen = {};
      new WebSocketServer({ server, perMessageDeflate: terms }).on('connection', (socket, request) => {
        seen.offer = request.headers['sec-websocket-extensions'];
        request.socket.prependOnceListener('data', ([first]) => (seen.first = first));
        socket.on('message', (data) => {
          socket.send(data.subarray(0, 20), { binary: false, fin: false });
          socket.send(data.subarray(20), { binary: false });
        });
      });
      const client = open(t, WebSocketClient, await listen(t, server), { path: '/' }, isFast);
      const heard = [];
      client.onText = (buffer, start, end) => void heard.push(buffer.toString('utf8', start, end));
      await client.connect();
      const sent = ['a', '', LONG, 'é', LONG, LONG.repeat(20), LONG.slice(0, 300), '', LONG.slice(0, 300)];
      for (const text of sent) client.write(text);
      await until(() => heard.length === sent.length || client.ended);
      assert.deepEqual([seen, heard], [{ offer: CHROMES_OFFER, first: COMPRESSED_TEXT }, sent]);
    }
  });

  test(`${which} refuses a small message that unpacks to a huge one`, async (t) => {
    const server = createServer();
    new WebSocketServer({ server, perMessageDeflate: true }).on('connection', (socket) =>
      socket.on('error', () => {}).send(Buffer.alloc(17 * 2 ** 20)),
    );
    const client = open(t, WebSocketClient, await listen(t, server), { path: '/' }, isFast);
    await client.connect();
    await until(() => client.ended);
    assert.equal(client.config.traffic.bytesRead, 0);
  });

  for (const generation of [2, 4]) {
    test(`${which} compresses even an ack on Socket.IO ${generation}`, async (t) => {
      const { io, connect } = await socketIoServer(t, generation, { perMessageDeflate: { threshold: 0 } });
      const connected = new Promise((resolve) => io.on('connection', resolve));
      await connect('websocket', isFast).connect();
      const socket = await connected;
      let first;
      socket.request.socket.prependOnceListener('data', (bytes) => (first = bytes[0]));
      const ack = await new Promise((resolve) => socket.emit('easyrtcMsg', { msgType: 'm', LONG }, resolve));
      assert.deepEqual(
        [socket.request.headers['sec-websocket-extensions'], first, ack],
        [CHROMES_OFFER, COMPRESSED_TEXT, { msgType: 'ack' }],
      );
    });

    test(`${which} polls again when Socket.IO ${generation} has closed a kept connection`, async (t) => {
      const { server, connect } = await socketIoServer(t, generation);
      const [serve] = server.listeners('request');
      server.removeAllListeners('request').on('request', (request, response) => {
        if (request.socket.hasServed) return request.socket.destroy();
        request.socket.hasServed = true;
        serve.call(server, request, response);
      });
      const client = connect('polling', isFast);
      for (const text of ['a', 'é', LONG]) assert.equal(await client.request('echo', text), text);
    });

    test(`${which} asks Socket.IO ${generation} for compressed polls`, async (t) => {
      const { server, connect } = await socketIoServer(t, generation);
      let written = 0;
      server.on('connection', (socket) =>
        socket.on('data', () => (written = Math.max(written, socket.bytesWritten))),
      );
      const client = connect('polling', isFast);
      for (const text of ['x'.repeat(100_000), 'y']) assert.equal(await client.request('echo', text), text);
      assert.ok(written < 10_000, `${written} bytes`);
    });
  }

  test(`${which} reads every encoding that it asks for, after an interim answer`, async (t) => {
    const { gzipSync, deflateSync, deflateRawSync, brotliCompressSync } = zlib;
    const { server, connect } = await socketIoServer(t, 4, { httpCompression: false });
    let name, pack;
    const hints = 'HTTP/1.1 103 Early Hints\r\nLink: </a.js>; rel=preload\r\n\r\n';
    server.prependListener('upgrade', (_, socket) => socket.write(hints));
    server.prependListener('request', (request, response) => {
      const [writeHead, end] = [response.writeHead.bind(response), response.end.bind(response)];
      request.socket.write(hints);
      if (!request.headers['accept-encoding']?.includes(name)) return void (response.end = () => end('no'));
      response.writeHead = (status) => writeHead(status, { 'content-encoding': name });
      response.end = (body) => end(pack(body));
    });
    for ([name, pack] of [
      ['gzip', gzipSync],
      ['deflate', deflateSync],
      ['deflate', deflateRawSync],
      ['br', brotliCompressSync],
    ])
      assert.equal(await connect('polling', isFast).request('echo', LONG), LONG);
    // Node's own client takes an interim answer to an upgrade for the final one.
    if (isFast) assert.equal(await connect('websocket', isFast).request('echo', LONG), LONG);
  });
}
