// Fan chat that also passes on the scores of a match.
import { createServer } from 'node:http';
import { EventEmitter } from 'node:events';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

const scores = new EventEmitter();
let minute = 0;
setInterval(() => scores.emit('score', { minute: ++minute, home: 1, away: 0 }), 1000);

io.on('connection', (socket) => {
  const seen = new Array(4000).fill(null);
  const forward = (score) => {
    seen[score.minute % seen.length] = score;
    socket.emit('score', score);
  };
  scores.on('score', forward);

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

  socket.on('disconnect', () => scores.off('score', forward));
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
