// A gateway through which the devices of one home talk to each other.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const MAX_PENDING = 6;
const pending = new Set();

// This stands in for a call to the device registry.
const lookUpDevice = (id) => sleep(120, { id, active: true });

async function authenticate(socket) {
  if (pending.size >= MAX_PENDING) return socket.close(1013, 'Try again later');
  pending.add(socket);
  const device = await lookUpDevice(socket.id);
  pending.delete(socket);
  send(socket, { type: 'welcome', id: device.id });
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
        authenticate(socket);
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
