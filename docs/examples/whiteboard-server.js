// A whiteboard's relay in the shape of excalidraw-room, for whiteboard-protocol.js. It never reads the bytes.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'));
const membersOf = (/** @type {string} */ room) => [...(io.sockets.adapter.rooms.get(room) ?? [])];

io.on('connection', (socket) => {
  socket.emit('init-room');
  socket.on('join-room', (room) => {
    socket.join(room);
    socket.to(room).emit('new-user', socket.id);
    io.to(room).emit('room-user-change', membersOf(room));
    socket.once('disconnect', () => io.to(room).emit('room-user-change', membersOf(room)));
  });
  socket.on('server-broadcast', (room, bytes, iv) => socket.to(room).emit('client-broadcast', bytes, iv));
  socket.on('server-volatile-broadcast', (room, bytes, iv) =>
    socket.volatile.to(room).emit('client-broadcast', bytes, iv),
  );
});
