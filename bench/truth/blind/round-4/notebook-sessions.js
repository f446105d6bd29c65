// Shared notebooks. Each visit gets its own outline of the cells.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const rooms = new Map();

const stopping = new Promise((resolve) => process.once('SIGTERM', resolve));

function loadOutline(id) {
  return Array.from({ length: 700 }, (_, cell) => ({
    cell,
    owner: id,
    title: `Cell ${cell}`,
    folded: false,
  }));
}

async function runVisit(socket) {
  const outline = loadOutline(socket.id);
  const closed = new Promise((resolve) => socket.once('close', (code) => resolve({ code, outline })));
  const result = await Promise.race([closed, stopping]);
  if (result?.outline) console.log(`Visit ended with code ${result.code} and ${result.outline.length} cells`);
  else socket.close(1001, 'Server is stopping');
}

const send = (socket, message) => socket.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const [id, peer] of sender.members ?? []) {
    if (peer !== sender && (!message.to || message.to === id)) peer.send(text);
  }
}

function joinRoom(socket, name) {
  if (!rooms.has(name)) rooms.set(name, new Map());
  socket.room = name;
  socket.members = rooms.get(name).set(socket.id, socket);
  send(socket, { type: 'joined', ids: [...socket.members.keys()] });
  publish(socket, { type: 'peer-joined', id: socket.id });
}

function leaveRoom(socket) {
  if (!socket.members?.delete(socket.id)) return;
  publish(socket, { type: 'peer-left', id: socket.id });
  if (socket.members.size === 0) rooms.delete(socket.room);
}

const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });

wss.on('connection', (socket) => {
  socket.id = randomUUID();
  runVisit(socket);
  socket.on('error', (error) => console.error(error.message));
  socket.on('close', () => leaveRoom(socket));
  socket.on('message', (raw) => {
    let message;
    try {
      message = JSON.parse(raw);
    } catch {
      return socket.close(1007);
    }
    switch (message.type) {
      case 'hello':
        send(socket, { type: 'welcome', id: socket.id });
        break;
      case 'join':
        joinRoom(socket, message.room);
        break;
      case 'post':
        publish(socket, { ...message, from: socket.id });
        break;
    }
  });
});

stopping.then(() => {
  wss.close();
  setTimeout(() => process.exit(0), 500).unref();
});
