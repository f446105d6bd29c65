// Messages between the handlers of an insurance claim.
import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

const rooms = new Map();
// Stands in for the database driver, in development.
const db = {
  free: 64,
  next: [],
  serial: 0,
  async insert() {
    if (this.free > 0) this.free--;
    else await new Promise((resolve) => this.next.push(resolve));
    await delay(40);
    const resume = this.next.shift();
    if (resume) resume();
    else this.free++;
    return ++this.serial;
  },
};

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

  async function onMessage(raw) {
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
      post.entryId = await db.insert(post);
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
