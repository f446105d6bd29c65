// A small signaling server on a plain WebSocket, for websocket-protocol.js. With $TOKEN set, a login must give that.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

/** @type {Map<string, Map<string, (message: object) => void>>} each member's way to send to it, by room and id */
const rooms = new Map();

new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) }).on('connection', (socket) => {
  const id = randomUUID();
  let members = new Map();
  const send = (/** @type {object} */ message) => socket.send(JSON.stringify(message));
  const tellOthers = (/** @type {object} */ message) =>
    members.forEach((sendThere, other) => other !== id && sendThere(message));

  socket.on('message', (text) => {
    const { op, token, room, to, kind, data } = JSON.parse(String(text));
    if (op === 'hello')
      send(token === process.env.TOKEN ? { op: 'welcome', id } : { op: 'error', reason: 'wrong token' });
    if (op === 'say' && to) members.get(to)?.({ op, from: id, to, kind, data });
    if (op === 'say' && !to) tellOthers({ op, from: id, kind, data });
    if (op !== 'join') return;
    members = rooms.get(room) ?? new Map();
    rooms.set(room, members.set(id, send));
    send({ op: 'members', ids: [...members.keys()] });
    tellOthers({ op: 'came', id });
  });
  socket.on('close', () => members.delete(id) && tellOthers({ op: 'went', id }));
});
