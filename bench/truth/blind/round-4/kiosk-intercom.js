// An intercom for kiosks, which reports the state of its storage in each welcome.
import { randomUUID } from 'node:crypto';
import { spawnSync } from 'node:child_process';
import { WebSocketServer } from 'ws';

const rooms = new Map();
let storageIsUp = true;

function checkStorage() {
  // The command stands in for a look at the network share.
  storageIsUp = spawnSync('sleep', ['0.95']).status === 0;
  setTimeout(checkStorage, 1500);
}

setTimeout(checkStorage, 1000);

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
        send(socket, { type: 'welcome', id: socket.id, storageIsUp });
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
