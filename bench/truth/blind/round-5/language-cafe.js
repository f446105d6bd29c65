import { createServer } from 'node:http';
import express from 'express';
import { Server } from 'socket.io';

const app = express();
const server = createServer(app);
const io = new Server(server);

app.get('/health', (request, response) => response.json({ online: io.engine.clientsCount }));

const LANGUAGES = 36;
const phrasebooks = new Map();
let visitors = 0;

function phrasebookFor(language) {
  if (!phrasebooks.has(language)) {
    phrasebooks.set(
      language,
      Array.from({ length: 4000 }, (unused, id) => ({ id, text: `phrase ${id} in language ${language}` })),
    );
  }
  return phrasebooks.get(language);
}

io.on('connection', (socket) => {
  const phrasebook = phrasebookFor(Math.floor(visitors++ / 3) % LANGUAGES);

  socket.on('join', (room, ack) => {
    socket.data.room = room;
    socket.join(room);
    ack({ members: [...io.sockets.adapter.rooms.get(room)], greeting: phrasebook[0].text });
  });

  socket.on('post', ({ kind, data }, ack) => {
    socket.to(socket.data.room).emit('post', { from: socket.id, kind, data });
    ack();
  });
});

server.listen(Number(process.env.PORT), '127.0.0.1');
