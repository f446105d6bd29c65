// Boat positions during a regatta.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const pending = new Map();

function hold(socket, post) {
  if (!pending.has(socket)) pending.set(socket, []);
  pending.get(socket).push(post);
}

setInterval(() => {
  for (const [socket, posts] of pending) send(socket, JSON.stringify({ type: 'bundle', posts }));
  pending.clear();
}, 80);

function send(socket, text) {
  if (!socket) return;
  if (socket.readyState === socket.OPEN) socket.send(text);
}

function tell(members, except, message) {
  const text = JSON.stringify(message);
  for (const [id, socket] of members) if (id !== except) send(socket, text);
}

const server = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });

server.on('connection', (socket) => {
  const id = randomUUID();
  let roomName, members;

  function onMessage(raw) {
    const { type, room, to, kind, data } = JSON.parse(raw);
    if (type === 'hello') {
      send(socket, JSON.stringify({ type: 'welcome', id }));
    } else if (type === 'join' && !members) {
      roomName = room;
      members = rooms.get(room) ?? new Map();
      rooms.set(room, members.set(id, socket));
      send(socket, JSON.stringify({ type: 'joined', peers: [...members.keys()] }));
      tell(members, id, { type: 'peer-joined', id });
    } else if (type === 'post' && members) {
      const post = { type, from: id, kind, data };
      for (const [peer, other] of members) if (to ? peer === to : peer !== id) hold(other, post);
    }
  }

  function onClose() {
    if (!members?.delete(id)) return;
    if (members.size === 0) rooms.delete(roomName);
    tell(members, id, { type: 'peer-left', id });
  }

  socket.on('error', () => socket.terminate());
  socket.on('message', onMessage);
  socket.on('close', onClose);
});
