import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

// This stands in for the identity provider, with the quota of its plan.
const provider = {
  calls: [],
  async introspect(token) {
    const now = Date.now();
    this.calls = this.calls.filter((at) => now - at < 1000);
    const isAllowed = this.calls.length < 24;
    if (isAllowed) this.calls.push(now);
    await sleep(8);
    return isAllowed ? { status: 200, name: token ?? 'guest' } : { status: 429 };
  },
};

io.use(async (socket, next) => {
  const { status, name } = await provider.introspect(socket.handshake.auth.token);
  if (status !== 200) return next(new Error('Invalid token'));
  socket.data.name = name;
  next();
});

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
