/** A ws relay for docs/examples/websocket-protocol.js. Its one argument is JSON that names its costs. */
import { pbkdf2Sync, randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

/** @typedef {{ socket: import('ws').WebSocket, state: number[], place: number[], nearest?: unknown }} Member */

const costs = JSON.parse(process.argv[2] ?? '{}');
/** @type {Map<string, Map<string, Member>>} */
const rooms = new Map();
/** @type {Set<Member>} */
const everyone = new Set();

/** @param {string} text */
function sign(text) {
  return pbkdf2Sync(text, 'salt', costs.signingRounds, 8, 'sha256').toString('hex');
}

function findNearest() {
  for (const member of everyone) {
    let least = Infinity;
    for (const other of everyone) {
      const distance = Math.hypot(member.place[0] - other.place[0], member.place[1] - other.place[1]);
      if (other !== member && distance < least) [least, member.nearest] = [distance, other];
    }
  }
}
if (costs.ticksPerSecond) setInterval(findNearest, 1000 / costs.ticksPerSecond);

new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) }).on('connection', (socket) => {
  const id = randomUUID();
  const state = Array((costs.stateBytes ?? 0) / 8).fill(0.5);
  const self = { socket, state, place: [Math.random(), Math.random()] };
  /** @type {Map<string, Member>} */
  let members = new Map();
  const tellOthers = (/** @type {object} */ message) => {
    const text = JSON.stringify(message);
    for (const other of members.values()) if (other !== self) other.socket.send(text);
  };
  everyone.add(self);
  // A server's cache may stop working at some size, which no lower count shows.
  const isOverCache = () => everyone.size > costs.cacheSize;

  socket.on('message', (text) => {
    const { op, room, to, kind, data } = JSON.parse(String(text));
    if (op === 'hello') socket.send(JSON.stringify({ op: 'welcome', id }));
    if (op === 'say') {
      const signature = costs.signingRounds && (!costs.cacheSize || isOverCache()) ? sign(id) : undefined;
      const message = { op, from: id, to, kind, data, signature };
      if (to) members.get(to)?.socket.send(JSON.stringify(message));
      else tellOthers(message);
    }
    if (op !== 'join') return;
    members = rooms.get(room) ?? new Map();
    rooms.set(room, members.set(id, self));
    socket.send(JSON.stringify({ op: 'members', ids: [...members.keys()] }));
    tellOthers({ op: 'came', id });
  });
  socket.on('close', () => everyone.delete(self) && members.delete(id) && tellOthers({ op: 'went', id }));
});
