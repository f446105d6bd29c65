// Chat for a trading floor. Posts go out in order on a short tick.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

const outbox = new Map();

function enqueue(socket, message) {
  const postedAt = Date.now();
  outbox.set(postedAt, { socket, message: { ...message, postedAt, from: socket.id } });
  return postedAt;
}

function flushOutbox() {
  for (const { socket, message } of outbox.values())
    socket.to(message.to ?? socket.data.room).emit('post', message);
  outbox.clear();
}

setInterval(flushOutbox, 40);

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', (message, ack) => {
    ack({ postedAt: enqueue(socket, message) });
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
