// Breakout rooms of a town meeting.
import cluster from 'node:cluster';
import { createServer } from 'node:http';
import { Server } from 'socket.io';

if (cluster.isPrimary) {
  const seats = new Map();
  const workers = [cluster.fork(), cluster.fork()];
  cluster.on('message', (worker, note) => {
    if (note.op === 'join') {
      const members = seats.get(note.room) ?? new Set();
      worker.send({ op: 'seated', id: note.id, members: [...members] });
      seats.set(note.room, members.add(note.id));
    } else if (note.op === 'leave') {
      seats.get(note.room)?.delete(note.id);
      if (seats.get(note.room)?.size === 0) seats.delete(note.room);
    } else {
      for (const other of workers) if (other !== worker && other.isConnected()) other.send(note);
    }
  });
} else {
  const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'), {
    transports: ['websocket'],
  });
  const replies = new Map();
  const report = (note) => process.connected && process.send(note);

  process.on('message', (note) => {
    if (note.op === 'send') io.to(note.target).emit('room:message', note.message);
    if (note.op !== 'seated') return;
    replies.get(note.id)?.({ members: note.members });
    replies.delete(note.id);
  });

  io.on('connection', (socket) => {
    socket.on('room:join', (room, reply) => {
      socket.data.room = room;
      socket.join(room);
      replies.set(socket.id, reply);
      report({ op: 'join', room, id: socket.id });
    });
    socket.on('room:send', ({ to, kind, data }, reply) => {
      const target = to ?? socket.data.room;
      const message = { from: socket.id, kind, data };
      socket.to(target).emit('room:message', message);
      report({ op: 'send', target, message });
      reply({ ok: true });
    });
    socket.on('disconnect', () => report({ op: 'leave', room: socket.data.room, id: socket.id }));
  });
}
