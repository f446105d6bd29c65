// Rooms in which investors discuss their watch lists.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const rooms = new Map();
function defaultWatchList(owner) {
  return Array.from({ length: 400 }, (_, rank) => ({
    owner,
    rank,
    symbol: `SYM${rank}`,
    alertAbove: rank * 1.5 + 0.25,
  }));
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
      socket.watchList = defaultWatchList(id);
      attach();
      send(socket, JSON.stringify({ type: 'welcome', id }));
    } else if (type === 'join' && !members) {
      roomName = room;
      members = rooms.get(room) ?? new Map();
      rooms.set(room, members.set(id, socket));
      send(socket, JSON.stringify({ type: 'joined', peers: [...members.keys()] }));
      tell(members, id, { type: 'peer-joined', id });
    } else if (type === 'post' && members) {
      const post = { type, from: id, kind, data };
      post.watching = socket.watchList?.length;
      if (to) send(members.get(to), JSON.stringify(post));
      else tell(members, id, post);
    }
  }

  function onClose() {
    if (!members?.delete(id)) return;
    if (members.size === 0) rooms.delete(roomName);
    tell(members, id, { type: 'peer-left', id });
  }

  // The session starts afresh at each hello.
  function attach() {
    socket.removeAllListeners();
    listen();
  }

  function listen() {
    socket.on('error', () => socket.terminate());
    socket.on('message', onMessage);
    socket.on('close', onClose);
  }
  listen();
});
