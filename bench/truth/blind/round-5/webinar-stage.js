import { createServer } from 'node:http';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const FRONT_ROWS = 37;
const PROMOTION_MS = 60_000;
const guests = new Map();

function seatGuest(socket) {
  const guest = { id: socket.id, area: guests.size < FRONT_ROWS ? 'front' : 'balcony' };
  if (guest.area === 'balcony') {
    guest.promotion = setTimeout(() => {
      guest.area = 'front';
      socket.emit('seat', guest);
    }, PROMOTION_MS);
  }
  guests.set(socket.id, guest);
  socket.emit('seat', guest);
}

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    seatGuest(socket);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });

  socket.on('disconnect', () => {
    clearTimeout(guests.get(socket.id)?.promotion);
    guests.delete(socket.id);
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
