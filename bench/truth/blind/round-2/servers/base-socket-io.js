// This is a healthy room server on Socket.IO. Each case changes it through hooks.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

/**
 * Every hook is optional. The server awaits `onLogin`, `onJoin` and `onSay` before it acknowledges.
 * A case that has `onSay` passes each message on by calling the `relay` that it is given.
 */
export function serve(hooks = {}) {
  const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'));

  io.on('connection', (socket) => {
    const client = { id: socket.id, socket, room: null };

    function relay({ to, kind, data }) {
      socket.to(to ?? client.room).emit('say', { from: client.id, to, kind, data });
    }

    socket.on('hello', async (...args) => {
      await hooks.onLogin?.(client);
      args.at(-1)(client.id);
    });
    socket.on('join', async (name, reply) => {
      const room = name ?? 'lobby';
      await hooks.onJoin?.(client, room);
      if (!socket.connected) return;
      const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
      client.room = room;
      socket.join(room);
      socket.emit('members', { ids: [...others, client.id] });
      socket.to(room).emit('came', { id: client.id });
      reply(others);
    });
    socket.on('say', async (message, reply) => {
      if (hooks.onSay) await hooks.onSay(client, message, relay);
      else relay(message);
      reply();
    });
    socket.on('disconnect', () => {
      if (client.room !== null) io.to(client.room).emit('went', { id: client.id });
      hooks.onLeave?.(client);
    });
  });

  return io;
}
