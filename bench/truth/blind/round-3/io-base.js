// This is a small Socket.IO room server. Each case changes it through hooks.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

export function serve({ onLogin, onJoin, onMessage, onLeave } = {}) {
  const http = createServer();
  const io = new Server(http);
  if (onLogin) {
    io.use(async (socket, next) => {
      await onLogin(socket);
      next();
    });
  }
  io.on('connection', (socket) => {
    socket.on('enter', (room, ack) => {
      const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
      socket.data.room = room;
      socket.join(room);
      onJoin?.(socket);
      ack(others);
    });
    socket.on('say', async (message, ack) => {
      const relay = () => socket.to(socket.data.room).emit('said', message);
      if (onMessage) await onMessage(socket, message, relay);
      else relay();
      ack(true);
    });
    socket.on('disconnect', () => onLeave?.(socket));
  });
  http.listen(Number(process.env.PORT), '127.0.0.1');
  return io;
}
