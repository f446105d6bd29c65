// The lobby of an online conference.
import { randomBytes } from 'node:crypto';
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const badges = new Map();

function makeBadge(id) {
  return {
    id,
    name: `Guest ${id.slice(0, 4)}`,
    picture: `data:image/png;base64,${randomBytes(1200).toString('base64')}`,
  };
}

function showAttendees(room) {
  const ids = [...(io.sockets.adapter.rooms.get(room) ?? [])];
  io.to(room).emit(
    'attendees',
    ids.map((id) => badges.get(id)),
  );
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
    badges.set(socket.id, makeBadge(socket.id));
    showAttendees(room);
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });

  socket.on('disconnect', () => badges.delete(socket.id));
});

http.listen(Number(process.env.PORT), '127.0.0.1');
