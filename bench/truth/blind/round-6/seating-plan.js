// A shared seating plan for a stadium, with undo.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const UNDO_STEPS = 8;
const versions = [
  Array.from({ length: 90_000 }, (_, seat) => ({
    seat,
    holder: null,
    place: { row: seat >> 8, column: seat & 255 },
    tags: [],
  })),
];
let revision = 0;

function nextVersion(seat, holder) {
  const plan = versions.at(-1).map((entry) => ({
    seat: entry.seat,
    holder: entry.seat === seat ? holder : entry.holder,
    place: { row: entry.place.row, column: entry.place.column },
    tags: entry.tags.slice(),
  }));
  versions.push(plan);
  if (versions.length > UNDO_STEPS) versions.shift();
  return ++revision;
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
    message.revision = nextVersion(revision % 90_000, socket.id);
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
