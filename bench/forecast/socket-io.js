/** A Socket.IO relay for docs/examples/socket-io-protocol.js. Its one argument is JSON that names its costs. */
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from 'socket.io';

const costs = JSON.parse(process.argv[2] ?? '{}');
const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'));
let poolFreeAt = 0;

/** @param {string} room */
function findPeers(room) {
  const peers = [];
  for (let scan = 0; scan < costs.scans; scan++) {
    peers.length = 0;
    for (const socket of io.sockets.sockets.values()) if (socket.rooms.has(room)) peers.push(socket.id);
  }
  return peers;
}

function query() {
  poolFreeAt = Math.max(poolFreeAt, performance.now()) + 1000 / costs.queriesPerSecond;
  return sleep(poolFreeAt - performance.now());
}

io.use((_, next) => next(io.sockets.sockets.size >= costs.cap ? new Error('Full') : undefined));
io.on('connection', (socket) => {
  socket.on('enter', (room, reply) => {
    reply([...(io.sockets.adapter.rooms.get(room) ?? [])]);
    socket.join(room);
  });
  socket.on('signal', async (room, message, reply) => {
    if (costs.queriesPerSecond) await query();
    if (costs.scans && findPeers(room).length === 0) return reply();
    socket.to(room).emit('signal', { ...message, from: socket.id });
    reply();
  });
});
