// Position updates between couriers and their depot.
import { randomUUID } from 'node:crypto';
import { Worker } from 'node:worker_threads';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const slot = new Int32Array(new SharedArrayBuffer(8));
// Stands in for the address service, in development.
const gazetteer = new Worker(
  `import('node:worker_threads').then(({ parentPort, workerData: slot }) =>
    parentPort.on('message', (key) => setTimeout(() => {
      slot[1] = key.charCodeAt(0) % 40;
      Atomics.store(slot, 0, 1);
      Atomics.notify(slot, 0);
    }, 25)));`,
  { eval: true, workerData: slot },
);

function districtOf(courier) {
  Atomics.store(slot, 0, 0);
  gazetteer.postMessage(courier);
  Atomics.wait(slot, 0, 0, 1000);
  return slot[1];
}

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
      post.district = districtOf(id);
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
