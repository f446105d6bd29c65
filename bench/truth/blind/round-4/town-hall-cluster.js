// Town hall meetings on two workers. The primary keeps the rooms and routes the posts.
import cluster from 'node:cluster';
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

function route() {
  const rooms = new Map();

  function tell(members, ids, message) {
    for (const worker of Object.values(cluster.workers)) {
      const local = ids.filter((id) => members.get(id) === worker);
      if (local.length > 0) worker.send({ ids: local, text: JSON.stringify(message) }, () => {});
    }
  }

  cluster.on('message', (worker, { id, room, message }) => {
    if (!id) return;
    const members = rooms.get(room) ?? new Map();
    const others = [...members.keys()].filter((other) => other !== id);
    if (message.type === 'join') {
      rooms.set(room, members.set(id, worker));
      tell(members, [id], { type: 'joined', ids: [...members.keys()] });
      tell(members, others, { type: 'peer-joined', id });
    } else if (message.type === 'post') {
      tell(members, message.to ? [message.to] : others, { ...message, from: id });
    } else if (message.type === 'leave') {
      members.delete(id);
      tell(members, others, { type: 'peer-left', id });
      if (members.size === 0) rooms.delete(room);
    }
  });
  cluster.fork();
  cluster.fork();
}

function serve() {
  const sockets = new Map();
  process.on('message', ({ ids = [], text }) => {
    for (const id of ids) sockets.get(id)?.send(text);
  });

  const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });
  wss.on('connection', (socket) => {
    const id = randomUUID();
    let room;
    const forward = (message) => room !== undefined && process.send({ id, room, message }, () => {});
    sockets.set(id, socket);
    socket.on('error', (error) => console.error(error.message));
    socket.on('close', () => {
      sockets.delete(id);
      forward({ type: 'leave' });
    });
    socket.on('message', (raw) => {
      let message;
      try {
        message = JSON.parse(raw);
      } catch {
        return socket.close(1007);
      }
      if (message.type === 'hello') return socket.send(JSON.stringify({ type: 'welcome', id }));
      if (message.type === 'join') room = message.room;
      forward(message);
    });
  });
}

if (cluster.isPrimary) route();
else serve();
