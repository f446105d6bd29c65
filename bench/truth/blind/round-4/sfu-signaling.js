// Signaling for a media server. Each peer gets one transport to send and one to receive.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const config = { rtcMinPort: 40000, rtcMaxPort: 40116 };
const usedPorts = new Set();

function createTransport(socket) {
  for (let port = config.rtcMinPort; port <= config.rtcMaxPort; port++) {
    if (usedPorts.has(port)) continue;
    usedPorts.add(port);
    socket.ports.push(port);
    return;
  }
  throw new Error('could not create the transport');
}

function closeTransports(socket) {
  for (const port of socket.ports.splice(0)) usedPorts.delete(port);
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
  socket.ports = [];
  socket.on('error', (error) => console.error(error.message));
  socket.on('close', () => {
    closeTransports(socket);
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
        try {
          createTransport(socket);
          createTransport(socket);
          joinRoom(socket, message.room);
        } catch (error) {
          closeTransports(socket);
          send(socket, { type: 'error', reason: error.message });
        }
        break;
      case 'post':
        publish(socket, { ...message, from: socket.id });
        break;
    }
  });
});
