import { createServer } from 'node:http';
import net from 'node:net';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const GATEWAY_TIMEOUT_MS = 4500;

const gateway = net.createServer({ noDelay: true }, (outer) => {
  const inner = net.connect({ host: '127.0.0.1', port: server.address().port, noDelay: true });
  const closeBoth = () => {
    outer.destroy();
    inner.destroy();
  };
  outer.setTimeout(GATEWAY_TIMEOUT_MS, closeBoth);
  for (const side of [outer, inner]) side.on('error', closeBoth).on('close', closeBoth);
  outer.pipe(inner).pipe(outer);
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

server.listen(0, '127.0.0.1', () => gateway.listen(Number(process.env.PORT), '127.0.0.1'));
