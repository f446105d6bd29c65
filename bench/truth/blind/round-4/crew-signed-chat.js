// Chat for cabin crews. Each reader gets a signed copy of a post.
import { createServer } from 'node:http';
import { generateKeyPairSync, sign } from 'node:crypto';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

const { privateKey } = generateKeyPairSync('rsa', {
  modulusLength: 2048,
  publicKeyEncoding: { type: 'spki', format: 'pem' },
  privateKeyEncoding: { type: 'pkcs8', format: 'pem' },
});

function signCopy(message, reader) {
  return sign('sha256', Buffer.from(JSON.stringify([reader, message])), privateKey).toString('base64url');
}

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', (message, ack) => {
    const readers = message.to ? [message.to] : (io.sockets.adapter.rooms.get(socket.data.room) ?? []);
    for (const reader of readers) {
      if (reader === socket.id) continue;
      io.to(reader).emit('post', { ...message, from: socket.id, signature: signCopy(message, reader) });
    }
    ack();
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
