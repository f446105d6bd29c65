// A queue for ticket sales, with an audit record of each visit.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

let unsent = [];

function snapshotSeats() {
  return Array.from({ length: 400 }, (_, seat) => ({ seat, price: 30 + (seat % 7) * 5 }));
}

function shipAudit() {
  const batch = unsent;
  unsent = [];
  const seats = batch.reduce((sum, record) => sum + record.seats.length, 0);
  if (batch.length > 0) console.log(`Audit: ${batch.length} visits, ${seats} seats shown`);
}

setInterval(shipAudit, 1500);

io.on('connection', (socket) => {
  const seats = snapshotSeats();

  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', (message, ack) => {
    socket.to(message.to ?? socket.data.room).emit('post', { ...message, from: socket.id });
    ack();
  });

  socket.on('disconnect', (reason) => unsent.push({ id: socket.id, reason, seats }));
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
