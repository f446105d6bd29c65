// Signaling for video visits. Each signal is written to a journal before it is passed on.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

let waiting = [];
let isCommitting = false;

async function commitAll() {
  isCommitting = true;
  while (waiting.length > 0) {
    const batch = waiting;
    waiting = [];
    // This stands in for one transaction on the only connection.
    await sleep(60);
    for (const { resolve, entry } of batch) resolve(entry);
  }
  isCommitting = false;
}

function journal(entry) {
  return new Promise((resolve) => {
    waiting.push({ entry, resolve });
    if (!isCommitting) commitAll();
  });
}

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', async (message, ack) => {
    await journal({ from: socket.id, kind: message.kind });
    socket.to(message.to ?? socket.data.room).emit('post', { ...message, from: socket.id });
    ack();
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
