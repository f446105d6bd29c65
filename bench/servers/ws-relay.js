// A ws relay for docs/examples/websocket-protocol.js that encodes each message once for its room.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

/** @type {Map<string, Map<string, import('ws').WebSocket>>} */
const rooms = new Map();

new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) }).on('connection', (socket) => {
  const id = randomUUID();
  let members = new Map();
  const tellOthers = (/** @type {object} */ message) => {
    const text = JSON.stringify(message);
    for (const other of members.values()) if (other !== socket) other.send(text);
  };

  socket.on('message', (text) => {
    const { op, room, kind, data } = JSON.parse(String(text));
    if (op === 'hello') socket.send(JSON.stringify({ op: 'welcome', id }));
    if (op === 'say') tellOthers({ op, from: id, kind, data });
    if (op !== 'join') return;
    members = rooms.get(room) ?? new Map();
    rooms.set(room, members.set(id, socket));
    socket.send(JSON.stringify({ op: 'members', ids: [...members.keys()] }));
    tellOthers({ op: 'came', id });
  });
  socket.on('close', () => members.delete(id) && tellOthers({ op: 'went', id }));
});
