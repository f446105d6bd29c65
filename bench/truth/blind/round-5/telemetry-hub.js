import { createServer } from 'node:http';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const BOUNDS = Array.from({ length: 120 }, (unused, index) => 0.25 * 1.1 ** index);
const seriesByLabel = new Map();

function observe(name, labels, value) {
  const key = `${name}${JSON.stringify(labels)}`;
  if (!seriesByLabel.has(key))
    seriesByLabel.set(
      key,
      BOUNDS.map((le) => ({ labels: { ...labels, le }, count: 0 })),
    );
  for (const bucket of seriesByLabel.get(key)) if (value <= bucket.labels.le) bucket.count++;
}

app.get('/metrics', (request, response) => response.json(Object.fromEntries(seriesByLabel)));

io.on('connection', (socket) => {
  const openedAt = performance.now();
  const labels = { client: socket.id, transport: socket.conn.transport.name };

  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    observe('join_ms', labels, performance.now() - openedAt);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });

  socket.on('disconnect', () => {
    observe('session_ms', labels, performance.now() - openedAt);
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
