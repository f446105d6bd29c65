// A sound signaling server on Socket.IO, which each case changes through hooks.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

export function serve({ options, onLogin, onJoin, onSignal, relay, onLeave } = {}) {
  const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'), options);

  io.on('connection', (socket) => {
    socket.on('login', async (name, reply) => {
      if (onLogin) await onLogin(socket);
      reply(socket.id);
    });
    socket.on('enter', (room, reply) => {
      const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
      socket.data.room = room;
      socket.join(room);
      socket.emit('members', others);
      socket.to(room).emit('came', socket.id);
      onJoin?.(socket);
      reply(others);
    });
    socket.on('signal', async ({ to, kind, data }, reply) => {
      const message = { from: socket.id, kind, data };
      const target = to ?? socket.data.room;
      if (onSignal) await onSignal(socket, message);
      if (relay) relay(socket, target, message);
      else socket.to(target).emit('signal', message);
      reply();
    });
    socket.on('disconnect', () => {
      if (socket.data.room) io.to(socket.data.room).emit('went', socket.id);
      onLeave?.(socket);
    });
  });
  return io;
}
