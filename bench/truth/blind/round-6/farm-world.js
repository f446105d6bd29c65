// A small shared farming game.
import { randomUUID } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const CROPS = ['wheat', 'barley', 'beans', 'fallow'];
const fields = Array.from({ length: 220_000 }, (_, plot) => ({
  plot,
  crop: CROPS[plot % 4],
  water: Math.random(),
  soil: Math.random(),
}));
const world = { saved: null };

function checkpoint() {
  world.saved = gzipSync(JSON.stringify(fields), { level: 9 });
  setTimeout(checkpoint, 1500);
}
setTimeout(checkpoint, 1000);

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
      fields[Math.floor(Math.random() * fields.length)].water = 1;
      if (to) send(members.get(to), JSON.stringify(post));
      else tell(members, id, post);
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
