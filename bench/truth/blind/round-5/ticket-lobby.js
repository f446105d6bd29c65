import { createServer } from 'node:http';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server, { pingInterval: 1000, pingTimeout: 10_000 });

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const ADMISSION_GAP_MS = 15;
const POSTS_PER_SECOND = 30;
let nextAdmission = 0;

function isWithinQuota({ data }) {
  const second = Math.floor(Date.now() / 1000);
  if (data.second !== second) Object.assign(data, { second, posts: 0 });
  return ++data.posts <= POSTS_PER_SECOND;
}

io.use((socket, next) => {
  const now = Date.now();
  nextAdmission = Math.max(now, nextAdmission + ADMISSION_GAP_MS);
  setTimeout(next, nextAdmission - now);
});

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    if (!isWithinQuota(socket)) return ack({ error: 'Too many posts' });
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
