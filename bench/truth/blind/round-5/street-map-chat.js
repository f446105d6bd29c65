import { createServer } from 'node:http';
import { createHash } from 'node:crypto';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

function buildGazetteer() {
  const names = Array.from({ length: 250_000 }, (unused, index) =>
    createHash('sha1').update(`street ${index}`).digest('hex').slice(0, 12),
  );
  return new Map(names.sort().map((name, index) => [name, index]));
}

const startedAt = performance.now();
const gazetteer = buildGazetteer();
console.warn(`WARN event loop was blocked for ${Math.round(performance.now() - startedAt)} ms`);

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)], place: gazetteer.get(room) ?? null });
  });

  socket.on('post', ({ kind, data }, ack) => {
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
