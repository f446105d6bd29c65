// Study groups for an online course.
import cluster from 'node:cluster';
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const PROCESSES = Number(process.env.STUDY_PROCESSES ?? 2);
const nickname = (id) => `student-${id.slice(0, 5)}`;

const http = createServer((request, response) =>
  response.writeHead(request.url === '/health' ? 200 : 404).end(),
);
const io = new Server(http);

io.on('connection', (socket) => {
  socket.on('room:join', (room, reply) => {
    const members = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    socket.to(room).emit('arrived', nickname(socket.id));
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    message.name = nickname(socket.id);
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

if (cluster.isPrimary) {
  for (let i = 0; i < PROCESSES; i++) cluster.fork();
} else {
  http.listen(Number(process.env.PORT), '127.0.0.1');
}
