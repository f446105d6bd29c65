// An audio guide that lets the visitors of one tour talk to each other.
import { createServer } from 'node:http';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

const exhibits = new Map();
for (let number = 0; number < 120_000; number++) {
  exhibits.set(number, {
    title: `Exhibit ${number}`,
    place: { hall: number % 40, shelf: number % 13 },
    tags: [`era-${number % 20}`],
  });
}
const visits = new Map();

function releaseVisit(id) {
  visits.delete(id);
  collect();
}

io.on('connection', (socket) => {
  visits.set(socket.id, { startedAt: Date.now() });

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

  socket.on('exhibit', (number, ack) => ack(exhibits.get(number)));
  socket.on('disconnect', () => releaseVisit(socket.id));
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
