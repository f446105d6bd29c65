// This is a small WebSocket room server. Each case changes it through hooks.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

export function serve({ verifyClient, onLogin, onJoin, onMessage, onLeave } = {}) {
  const rooms = new Map();
  const server = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT), verifyClient });
  server.on('connection', (socket) => {
    const reply = (message) => socket.send(JSON.stringify(message));
    socket.id = randomUUID();
    socket.on('error', () => socket.terminate());
    socket.on('message', async (bytes) => {
      const message = JSON.parse(bytes);
      if (message.op === 'hello') {
        await onLogin?.(socket);
        reply({ op: 'welcome', id: socket.id });
      } else if (message.op === 'join') {
        const members = rooms.get(message.room) ?? new Set();
        const ids = [...members].map((member) => member.id);
        rooms.set(message.room, members.add(socket));
        socket.room = message.room;
        onJoin?.(socket);
        reply({ op: 'members', ids });
      } else if (message.op === 'say') {
        onMessage?.(socket, message);
        const text = JSON.stringify({ ...message, from: socket.id });
        for (const member of rooms.get(socket.room) ?? []) {
          if (member !== socket) member.send(text);
        }
      }
    });
    socket.on('close', () => {
      const members = rooms.get(socket.room);
      members?.delete(socket);
      if (members?.size === 0) rooms.delete(socket.room);
      onLeave?.(socket);
    });
  });
  return server;
}
