// Chat for the members of a club.
import { pbkdf2, randomUUID } from 'node:crypto';
import { promisify } from 'node:util';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const derive = promisify(pbkdf2);

async function sessionKey(secret) {
  return (await derive(secret, 'members-lounge', 400_000, 32, 'sha512')).toString('hex');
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

  async function onMessage(raw) {
    const { type, room, to, kind, data } = JSON.parse(raw);
    if (type === 'hello') {
      socket.key = await sessionKey(id);
      send(socket, JSON.stringify({ type: 'welcome', id }));
    } else if (type === 'join' && !members) {
      roomName = room;
      members = rooms.get(room) ?? new Map();
      rooms.set(room, members.set(id, socket));
      send(socket, JSON.stringify({ type: 'joined', peers: [...members.keys()] }));
      tell(members, id, { type: 'peer-joined', id });
    } else if (type === 'post' && members) {
      const post = { type, from: id, kind, data };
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
