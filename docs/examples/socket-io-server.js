// A small signaling server on Socket.IO, for socket-io-protocol.js.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'));

io.on('connection', (socket) => {
  socket.on('enter', (room, reply) => {
    reply([...(io.sockets.adapter.rooms.get(room) ?? [])]);
    socket.join(room);
  });
  socket.on('signal', (roomOrId, message, reply) => {
    socket.to(roomOrId).emit('signal', { ...message, from: socket.id });
    reply();
  });
});
