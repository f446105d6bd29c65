/** A process whose servers each play one script to one client. With the argument `batch`, it deploys that tweak. */
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { createRequire } from 'node:module';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { batch } from '../../../server/tweaks/index.js';

const require = createRequire(import.meta.url);
const under = (name) => createRequire(require.resolve(name))('ws');
const LIBRARIES = {
  'ws 8': require('ws'),
  'ws 7': under('socket.io-v2'),
  'Socket.IO 4': require('socket.io'),
  'Socket.IO 3': require('socket.io-v3'),
  'Socket.IO 2': require('socket.io-v2'),
};
const WINDOW_MS = 5;
/** More than the kernel takes for a client that does not read. */
const FLOOD = { messages: 300, bytes: 40_000 };
// Socket.IO 3 loads its ws only as it makes a server, which here is after the tweak.
under('socket.io-v3');
if (process.argv[2] === 'batch') batch({ options: { window: WINDOW_MS } });

const filler = randomBytes(FLOOD.bytes);
const textOf = (at, size) => (at % 2 ? `${at}é€😀` : `${at}-`).repeat(size).slice(0, size);
const bytesOf = (at, size) => Buffer.alloc(size, createHash('sha1').update(String(at)).digest());

/** `isPrompt` says that stock hands each message to the kernel within the call, which TLS and compression do not. */
function onWs(socket, log, isPrompt) {
  let sent;
  const send = (at, data, options) =>
    (sent = new Promise((resolve) =>
      socket.send(data, options, (error) => {
        log.push(`${at} ${error ? 'failed' : 'sent'}`);
        // Once it is called back, the sender may use its buffer again.
        if (Buffer.isBuffer(data) && data !== filler) data.fill(0);
        resolve();
      }),
    ));
  return {
    closed: once(socket, 'close').then(([code]) => code),
    text: (at, size) => void send(at, textOf(at, size), {}),
    binary: (at, size) => void send(at, bytesOf(at, size), {}),
    silent: (at, size) => socket.send(bytesOf(at, size)),
    ping: (at) => socket.ping(String(at)),
    async parts(at, size) {
      send(at, textOf(at, size), { fin: false });
      await nextTurn();
      send(at, 'end', { fin: true });
    },
    settle: () => sent,
    look: () => void (isPrompt && log.push(`buffered ${socket.bufferedAmount}`)),
    async flood(at) {
      for (let left = FLOOD.messages; left > 0; left--) send(at, filler, { compress: false });
      await sleep(4 * WINDOW_MS);
      // It goes first, since how many callbacks come before it depends on how much the kernel takes.
      log.unshift(`behind ${socket.bufferedAmount > 1e6}`);
    },
    finish: () => send('last', 'last', {}),
    close: () => socket.close(4001, 'bye'),
    webSocket: socket,
  };
}

function onSocketIo(socket, log, isPrompt) {
  const { transport } = socket.conn;
  const settle = async () => {
    await nextTurn();
    // Under Socket.IO 2 and 3, a transport is writable again as soon as any one of its messages has gone.
    while (!transport.writable || transport.socket.bufferedAmount > 0) await sleep(1);
  };
  return {
    closed: once(socket, 'disconnect').then(([reason]) => reason),
    text: (at, size) => void socket.emit('text', textOf(at, size)),
    binary: (at, size) => void socket.emit('binary', bytesOf(at, size)),
    silent: (at, size) => void socket.nsp.emit('to all', textOf(at, size)),
    ping: (at) => transport.socket.ping(String(at)),
    async parts(at) {
      await (isPrompt ? nextTurn() : settle());
      socket.volatile.emit('kept', at);
      socket.volatile.emit('dropped on stock too', at);
    },
    settle,
    async look() {
      await nextTurn();
      if (isPrompt) log.push(`waiting ${socket.conn.writeBuffer.length} ${transport.writable}`);
    },
    async flood(at) {
      for (let left = FLOOD.messages; left > 0; left--) socket.compress(false).emit('flood', filler);
      // Engine.IO hands the flood over when the message before it has gone.
      while (transport.socket.bufferedAmount < 1e6) await sleep(1);
      await sleep(4 * WINDOW_MS);
      // Socket.IO 4 drops it. Socket.IO 2 and 3 keep it, since the first of the flood has gone.
      socket.volatile.emit('volatile for a slow reader', at);
      log.push(`behind ${transport.socket.bufferedAmount > 1e6}`);
    },
    finish() {
      socket.emit('last');
      return settle();
    },
    close: () => socket.disconnect(true),
    webSocket: transport.socket,
  };
}

async function play(peer, { steps, ending, isSlow }, log, isPrompt) {
  const stream = peer.webSocket._socket;
  let writes = 0;
  for (const name of ['_write', '_writev']) {
    const method = stream[name];
    stream[name] = (...args) => (writes++, method.apply(stream, args));
  }
  await peer.settle();
  for (const [at, [name, size]] of steps.entries()) {
    // Engine.IO's own queue decides where a ping falls among its messages, unless that is empty.
    if (name === 'ping') await peer.settle();
    const waiting = name === 'wait' ? sleep(size % (2 * WINDOW_MS)) : peer[name](at, size);
    if (waiting) await waiting;
  }
  if (isSlow) {
    // Behind a message that is still being compressed, the speed of zlib would decide what Engine.IO drops.
    if (!peer.isBare) await peer.settle();
    process.send({ pause: true });
    await once(process, 'message');
    await peer.flood(steps.length);
    process.send({ resume: true });
  }
  const finished = peer.finish();
  if (ending === 'server closes') peer.close();
  if (ending === 'server ends' || ending === 'server terminates') {
    const isAtOnce = isPrompt && !isSlow && peer.isBare;
    if (!isAtOnce) await finished;
    if (ending === 'server ends') stream.end();
    else peer.webSocket.terminate();
  }
  const closed = await peer.closed;
  await nextTurn();
  return { log, closed, writes };
}

process.on('message', async ({ script, tls }) => {
  if (!script) return;
  const { library, isSecure, isCompressed } = script;
  const server = isSecure
    ? https.createServer({ key: readFileSync(tls.key), cert: readFileSync(tls.cert) })
    : http.createServer();
  const perMessageDeflate = isCompressed && { threshold: 100 };
  const isBare = library.startsWith('ws');
  const host = isBare
    ? new LIBRARIES[library].Server({ server, perMessageDeflate })
    : LIBRARIES[library](server, { perMessageDeflate, serveClient: false });
  host.on('connection', async (socket) => {
    const [log, isPrompt] = [[], !isSecure && !isCompressed];
    const peer = { ...(isBare ? onWs : onSocketIo)(socket, log, isPrompt), isBare };
    process.send({ result: await play(peer, script, log, isPrompt) });
    server.close();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  process.send({ port: server.address().port });
});
process.on('disconnect', () => process.exit());
