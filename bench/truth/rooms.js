/** A plain Socket.IO server with rooms. Its one argument is JSON that names its illnesses. */
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from 'socket.io';

const ills = JSON.parse(process.argv[2] ?? '{}');
const http = createServer();
const io = new Server(http);

/** @param {number} ms of CPU time, however little of a core the process gets */
function spin(ms) {
  const before = process.cpuUsage();
  for (let used = 0; used < 1000 * ms;) {
    for (let turn = 0; turn < 2000; turn++) Math.random();
    const { user, system } = process.cpuUsage(before);
    used = user + system;
  }
}

/** @param {number} ms with no use of the CPU */
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

let logins = 0;
let window = { second: 0, logins: 0 };
io.use(async function checkLogin(_, next) {
  const second = Math.floor(performance.now() / 1000);
  if (second !== window.second) window = { second, logins: 0 };
  if (++window.logins > ills.loginsPerSecond) return next(new Error('Not now'));
  if (io.of('/').sockets.size >= ills.cap) return next(new Error('Not now'));
  if (++logins > ills.loginsInAll) return next(new Error('Not now'));
  if (logins % ills.everySlowLogin === 1 && logins > 1) await sleep(900);
  if (ills.loginBlockMs) block(ills.loginBlockMs);
  if (ills.hashMs) spin(ills.hashMs);
  next();
});

/** @type {Promise<void> | undefined} */
let cache;
let poolFreeAt = 0;
/** @type {unknown[]} */
const history = [];

io.on('connection', (socket) => {
  socket.on('enter', (room, reply) => {
    reply([...(io.of('/').adapter.rooms.get(room) ?? [])]);
    socket.join(room);
  });
  socket.on('signal', async function relay(room, message, reply) {
    if (ills.coldMs) await (cache ??= sleep(ills.coldMs));
    if (ills.poolMs) {
      poolFreeAt = Math.max(poolFreeAt, performance.now()) + ills.poolMs;
      await sleep(poolFreeAt - performance.now());
    }
    if (ills.blockMs) block(ills.blockMs);
    if (ills.workMs) spin(ills.workMs);
    if (ills.scanMs) spin(ills.scanMs * io.of('/').sockets.size);
    if (ills.receiverMs) spin(ills.receiverMs * Number(io.of('/').adapter.rooms.get(room)?.size));
    if (ills.keptBytes) history.push(Array(ills.keptBytes / 8).fill(0.5));
    socket.to(room).emit('signal', { ...message, from: socket.id });
    reply();
  });
  socket.on('disconnect', () => ills.leaveMs && spin(ills.leaveMs));
});

if (ills.jobMs)
  setInterval(function sweep() {
    spin(ills.jobMs);
  }, 3 * ills.jobMs);
// A supervisor of sorts, which cuts everyone off when too many have stayed for too long.
let crowdedMs = 0;
setInterval(() => {
  crowdedMs = io.of('/').sockets.size > ills.tiresAbove ? crowdedMs + 500 : 0;
  if (crowdedMs > ills.tiresAfterMs) io.disconnectSockets(true);
}, 500);

http.listen(Number(process.env.PORT), '127.0.0.1');
