// Chat between a ticket office and its customers.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const accounts = new Map();

function admit(address) {
  const now = performance.now();
  const account = accounts.get(address) ?? { credit: 25, at: now };
  account.credit = Math.min(25, account.credit + (now - account.at) * 0.02);
  account.at = now;
  accounts.set(address, account);
  if (account.credit < 1) return false;
  account.credit--;
  return true;
}

const http = createServer((request, response) =>
  response.writeHead(request.url === '/health' ? 200 : 404).end(),
);
const io = new Server(http);

io.use((socket, next) => next(admit(socket.handshake.address) ? undefined : new Error('not available')));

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
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
