import { createServer } from 'node:http';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const SECRET = /(.*)(password|passcode|api_key)=\S+/i;
const transcript = [];

function maskSecrets(line) {
  return line.replace(SECRET, '$1$2=***');
}

function record(room, data) {
  transcript.push({ room, at: Date.now(), line: maskSecrets(JSON.stringify(data)) });
  if (transcript.length > 200) transcript.shift();
}

io.on('connection', (socket) => {
  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)] });
  });

  socket.on('post', ({ kind, data }, ack) => {
    record(socket.data.room, data);
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
