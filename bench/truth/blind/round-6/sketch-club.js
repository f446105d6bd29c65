// A shared sketch pad on which everyone has a pen of their own.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const PENS = Array.from({ length: 12 }, (_, i) => i * 30).flatMap((hue) =>
  [35, 50, 65].map((light) => ({ hue, light })),
);

function penFor(position) {
  const { hue, light } = PENS[position];
  return `hsl(${hue} 80% ${light}%)`;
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
    socket.data.pen = penFor(members.length);
    socket.emit('pen', socket.data.pen);
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    message.pen = socket.data.pen;
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
