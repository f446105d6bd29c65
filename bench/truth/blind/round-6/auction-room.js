// Live comments during an auction.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const windows = new Map();
setInterval(() => windows.clear(), 1000).unref();

function fits(room) {
  const used = windows.get(room) ?? 0;
  windows.set(room, used + 1);
  return used < 30;
}

function lotOf(room) {
  return { name: room, round: Math.floor(process.uptime() / 90) };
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
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    if (!fits(room)) return reply({ ok: true });
    message.lot = lotOf(room);
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
