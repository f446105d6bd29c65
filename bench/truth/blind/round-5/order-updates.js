import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const POLL_MS = 100;
const PAGE_SIZE = 9;
const outbox = [];

async function fetchPage() {
  await sleep(2);
  return outbox.splice(0, PAGE_SIZE);
}

async function runDispatcher() {
  for (;;) {
    for (const { room, update } of await fetchPage()) io.to(room).except(update.from).emit('post', update);
    await sleep(POLL_MS);
  }
}

runDispatcher();

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    outbox.push({ room: socket.data.room, update: { from: socket.id, kind, data } });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
