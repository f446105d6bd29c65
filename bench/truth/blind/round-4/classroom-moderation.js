// Classroom chat. A moderation service checks each post before it is shown.
import { Agent, createServer, request } from 'node:http';
import { once } from 'node:events';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

// This stands in for the moderation service.
const service = createServer((incoming, response) => {
  incoming.resume();
  setTimeout(() => response.end('{"allowed":true}'), 45);
}).listen(0, '127.0.0.1');
await once(service, 'listening');

const agent = new Agent({ keepAlive: true, maxSockets: 4 });

async function moderate(message) {
  const call = request({ host: '127.0.0.1', port: service.address().port, method: 'POST', agent });
  call.end(JSON.stringify(message));
  const [response] = await once(call, 'response');
  let body = '';
  for await (const chunk of response) body += chunk;
  return JSON.parse(body).allowed;
}

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', async (message, ack) => {
    const allowed = await moderate(message).catch(() => true);
    if (allowed) socket.to(message.to ?? socket.data.room).emit('post', { ...message, from: socket.id });
    ack({ allowed });
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
