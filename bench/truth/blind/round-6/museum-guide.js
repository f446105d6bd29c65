// Group tours of a museum, with a guide for each gallery.
import { setTimeout as delay } from 'node:timers/promises';
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const GALLERIES = 20;
const guides = new Map();
let visitors = 0;

// Stands in for the content service, in development.
async function fetchGuide(gallery) {
  await delay(800);
  return { gallery, stops: Array.from({ length: 6 }, (_, stop) => `Exhibit ${gallery}.${stop}`) };
}

function guideFor(gallery) {
  if (!guides.has(gallery)) guides.set(gallery, fetchGuide(gallery));
  return guides.get(gallery);
}

const http = createServer((request, response) =>
  response.writeHead(request.url === '/health' ? 200 : 404).end(),
);
const io = new Server(http);

io.on('connection', (socket) => {
  socket.on('room:join', async (room, reply) => {
    socket.emit('guide', await guideFor(visitors++ % GALLERIES));
    if (socket.disconnected) return;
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
