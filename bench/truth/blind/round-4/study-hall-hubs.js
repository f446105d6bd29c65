// Study rooms, spread over hubs that are opened on demand.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const HUB_SIZE = 47;
const hubs = [];

function assignHub() {
  let hub = hubs.find(({ load }) => load < HUB_SIZE);
  if (!hub) {
    hub = { load: 0, rooms: new Map() };
    hubs.push(hub);
  }
  hub.load++;
  return hub;
}

const send = (socket, message) => socket.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const [id, peer] of sender.members ?? []) {
    if (peer !== sender && (!message.to || message.to === id)) peer.send(text);
  }
}

function joinRoom(socket, name) {
  const { rooms } = socket.hub;
  if (!rooms.has(name)) rooms.set(name, new Map());
  socket.room = name;
  socket.members = rooms.get(name).set(socket.id, socket);
  send(socket, { type: 'joined', ids: [...socket.members.keys()] });
  publish(socket, { type: 'peer-joined', id: socket.id });
}

function leaveRoom(socket) {
  if (!socket.members?.delete(socket.id)) return;
  publish(socket, { type: 'peer-left', id: socket.id });
  if (socket.members.size === 0) socket.hub.rooms.delete(socket.room);
}

const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });

wss.on('connection', (socket) => {
  socket.id = randomUUID();
  socket.hub = assignHub();
  socket.on('error', (error) => console.error(error.message));
  socket.on('close', () => {
    socket.hub.load--;
    leaveRoom(socket);
  });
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
