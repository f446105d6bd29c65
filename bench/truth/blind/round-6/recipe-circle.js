// Cook-along rooms that remember the shopping lists of recent visitors.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const recent = new Map();

function shoppingList(owner) {
  return Array.from({ length: 300 }, (_, line) => ({
    owner,
    item: `ingredient ${line}`,
    grams: line * 2.5 + 0.5,
  }));
}

function remember(id, list) {
  recent.set(id, list);
  if (recent.size > 60) recent.delete(recent.keys().next().value);
}

const http = createServer((request, response) =>
  response.writeHead(request.url === '/health' ? 200 : 404).end(),
);
const io = new Server(http);

io.on('connection', (socket) => {
  socket.on('room:join', (room, reply) => {
    const members = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    socket.data.list = recent.get(socket.handshake.auth.previous) ?? shoppingList(socket.id);
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });

  socket.on('disconnect', () => {
    if (socket.data.list) remember(socket.id, socket.data.list);
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
