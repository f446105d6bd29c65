// Chat for a library help desk, with suggested articles.
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const TOPICS = [
  'renew a loan',
  'reserve a study room',
  'pay a fine',
  'order a thesis',
  'reset a card number',
];
const articles = Array.from({ length: 600 }, (_, id) => ({
  id,
  title: `How do I ${TOPICS[id % TOPICS.length]} at branch ${id} outside the usual opening hours?`,
}));

function closestArticle(text) {
  let best = { id: null, distance: Infinity };
  for (const { id, title } of articles) {
    const row = Array.from({ length: title.length + 1 }, (_, i) => i);
    for (let i = 1; i <= text.length; i++) {
      let diagonal = row[0]++;
      for (let j = 1; j <= title.length; j++) {
        const above = row[j];
        row[j] = Math.min(above + 1, row[j - 1] + 1, diagonal + (text[i - 1] === title[j - 1] ? 0 : 1));
        diagonal = above;
      }
    }
    if (row[title.length] < best.distance) best = { id, distance: row[title.length] };
  }
  return best.id;
}

const http = createServer((request, response) =>
  response.writeHead(request.url === '/health' ? 200 : 404).end(),
);
const io = new Server(http);

io.on('connection', (socket) => {
  socket.on('room:join', (room, reply) => {
    const members = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    reply({ members });
  });

  socket.on('room:send', ({ to, kind, data }, reply) => {
    const { room } = socket.data;
    if (!room) return reply({ ok: false });
    const message = { from: socket.id, kind, data };
    message.article = closestArticle(JSON.stringify(data).slice(0, 100));
    socket.to(to ?? room).emit('room:message', message);
    reply({ ok: true });
  });
});

http.listen(Number(process.env.PORT), '127.0.0.1');
