/** A real EasyRTC server on $PORT, with the faults that its one JSON argument names. Without any it is healthy. */
import cluster from 'node:cluster';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import express from 'express';
import { Server } from 'socket.io';

/** @type {Record<string, any>} */
const faults = JSON.parse(process.argv[2] ?? '{}');
const easyrtc = createRequire(import.meta.url)('open-easyrtc');
const { events } = easyrtc;
const app = express();
const http = createServer(app);
const io = new Server(http);
const online = () => io.of('/').sockets.size;

function plantLogins() {
  const {
    slowShare = 0,
    slowAbove = Infinity,
    slowMs = 1000,
    silentAbove = Infinity,
    leakBytes,
    expiresAfter,
  } = faults;
  events.on('authenticate', (/** @type {any[]} */ ...args) => {
    if (online() > silentAbove) return;
    if (online() > slowAbove || Math.random() < slowShare) setTimeout(args.at(-1), slowMs, null);
    else args.at(-1)(null);
  });
  /** @type {Buffer[]} */
  const kept = [];
  if (leakBytes) io.on('connection', () => kept.push(Buffer.alloc(leakBytes, 1)));
  const expired = Object.assign(new Error('not authorized'), { data: 'jwt expired' });
  if (expiresAfter) io.use((_, next) => next(online() >= expiresAfter ? expired : undefined));
}

function plantMessages() {
  const { dropEvery, dropAbove = 0, lateEvery, repeatEvery, lateMs } = faults;
  // This listener would take away the gain of `relay`, so a server with none of these faults goes without it.
  if (!dropEvery && !lateEvery && !repeatEvery) return;
  let count = 0;
  events.on('emitEasyrtcMsg', (/** @type {any[]} */ ...[connection, type, message, , next]) => {
    const copy = { ...message };
    const send = () => events.emitDefault('emitEasyrtcMsg', connection, type, { ...copy }, null, () => {});
    if (++count % repeatEvery === 3) setTimeout(send, lateMs);
    if (count % lateEvery === 0) setTimeout(send, lateMs);
    else if (count % dropEvery !== 0 || online() <= dropAbove) send();
    next(null);
  });
}

function plantRooms() {
  const { hidesUpdates, movesAbove } = faults;
  if (hidesUpdates) {
    events.on('emitEasyrtcCmd', (/** @type {any[]} */ ...args) =>
      args[1] === 'roomData' ? args.at(-1)?.(null) : events.emitDefault('emitEasyrtcCmd', ...args),
    );
  }
  if (!movesAbove) return;
  easyrtc.setOption('roomDefaultEnable', false);
  events.on('roomJoin', (/** @type {any[]} */ ...[connection, name, ...rest]) => {
    const room = io.sockets.sockets.size > movesAbove ? `${name}--2` : name;
    const enter = () => events.emitDefault('roomJoin', connection, room, ...rest);
    if (connection.getApp().isRoomSync(room)) enter();
    else connection.getApp().createRoom(room, null, enter);
  });
}

/** Events that EasyRTC does not know, for a scenario with its own login. */
function plantChat() {
  io.on('connection', (socket) => {
    socket.on('enter', (done) => done(socket.join('chat')));
    socket.on('say', (stamp) =>
      setTimeout(() => socket.to('chat').emit('said', stamp), faults.chatLateMs ?? 0),
    );
  });
}

/** Each happens a second after the given number of clients has connected. */
function plantBreakdowns() {
  /** @type {(clients: number | undefined, happen: () => void) => void} */
  const at = (clients, happen) =>
    void io.on('connection', () => online() === clients && setTimeout(happen, 1000));
  at(faults.freezesAt, () => process.kill(process.pid, 'SIGSTOP'));
  at(faults.blocksAt, () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 4500));
  at(faults.diesAt, () => process.exit(3));
  at(faults.cutsAt, () =>
    io.of('/').sockets.forEach((socket) => /** @type {any} */ (socket.conn.transport).socket.terminate()),
  );
}

if (faults.processes && cluster.isPrimary) {
  let listening = 0;
  cluster.on('listening', () => ++listening === faults.processes && console.log('listening'));
  // With a worker missing, it is no longer the server that was planted.
  cluster.on('exit', () => process.exit(1));
  for (let at = 0; at < faults.processes; at++)
    cluster.fork({ PORT: faults.ports?.[at] ?? process.env.PORT });
} else {
  for (const plant of [plantLogins, plantMessages, plantRooms, plantChat, plantBreakdowns]) plant();
  if (faults.tweak) (await import(`../../server/tweaks/${faults.tweak}.js`)).default({ easyrtc, io });
  easyrtc.listen(app, io, { roomMaxConnection: 0, appIceServers: [], logLevel: 'none' }, () =>
    http.listen(Number(process.env.PORT), '127.0.0.1', () => cluster.isPrimary && console.log('listening')),
  );
}
