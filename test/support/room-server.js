/** A server with rooms, on `ws` or on Socket.IO, for the two example protocols. One JSON argument sets its faults. */
import cluster from 'node:cluster';
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const {
  socketIo,
  perMessageDeflate = false,
  neverPongs,
  freezesOnMessage,
  onLeave,
  whoseLeaving = 'anyone',
  respawns,
  dropsEntities,
  bulkBytes,
  listsEveryone,
  loginMs = 0,
  blocksMs,
  waitsMs,
  dropsEvery,
  islands,
} = JSON.parse(process.argv[2] ?? '{}');

const rooms = new Map();
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const freeze = () => block(Infinity);
const FAULTS = {
  crash: () => process.exit(7),
  crashSoon: () => setTimeout(process.exit, 100, 7),
  freeze,
  closeRoom: ({ members }) => members.forEach(({ hangUp }) => hangUp()),
};
let says = 0;

function visit(send, hangUp) {
  send.hangUp = hangUp;
  const id = randomUUID();
  let room = { members: new Map() };
  const tellOthers = (message) => room.members.forEach((there, other) => other !== id && there(message));
  return {
    hear({ op, room: name, to, kind, data }) {
      if (op === 'hello' && loginMs) setTimeout(send, loginMs, { op: 'welcome', id });
      else if (op === 'hello') send({ op: 'welcome', id });
      if (op === 'join') {
        if (!rooms.get(name)?.members.size) rooms.set(name, { members: new Map(), owner: id });
        room = rooms.get(name);
        if (room.members.set(id, send).size > 1) room.wasShared = true;
        send({ op: 'members', ids: [...room.members.keys()] });
        tellOthers({ op: 'came', id });
        send.seat = room.members.size - 1;
        if (listsEveryone) tellOthers({ op: 'list', all: 'x'.repeat(listsEveryone * room.members.size) });
        if (bulkBytes && room.wasShared) tellOthers({ op: 'bulk', all: 'x'.repeat(bulkBytes) });
      }
      if (op !== 'say' || (dropsEntities && kind === 'u')) return;
      if (freezesOnMessage) freeze();
      if (blocksMs) block(blocksMs);
      if (++says % dropsEvery === 0) return;
      if (islands && room.members.get(to).seat % islands !== send.seat % islands) return;
      const relay = () =>
        to
          ? room.members.get(to)?.({ op, from: id, to, kind, data })
          : tellOthers({ op, from: id, kind, data });
      if (waitsMs) setTimeout(relay, waitsMs);
      else relay();
    },
    leave() {
      room.members.delete(id);
      tellOthers({ op: 'went', id });
      // The probe is alone in its room.
      if (room.wasShared && (whoseLeaving === 'anyone' || room.owner === id)) FAULTS[onLeave]?.(room);
    },
  };
}

function serve() {
  const server = createServer();
  const options = { perMessageDeflate };
  if (socketIo) {
    require('socket.io')(server, options).on('connection', (socket) => {
      const { hear, leave } = visit((message) => socket.emit('message', message));
      if (neverPongs) socket.conn.transport.socket.pong = () => {};
      socket.on('message', (message, reply) => (reply?.(), hear(message))).on('disconnect', leave);
    });
  } else {
    new (require('ws').WebSocketServer)({ server, ...options }).on('connection', (socket) => {
      const { hear, leave } = visit(
        (message) => socket.send(JSON.stringify(message)),
        () => socket.terminate(),
      );
      if (neverPongs) socket.pong = () => {};
      socket.on('message', (text) => hear(JSON.parse(text))).on('close', leave);
    });
  }
  server.listen(process.env.PORT ?? 0, '127.0.0.1', () => console.log(`port ${server.address().port}.`));
}

if (respawns && cluster.isPrimary) {
  cluster.fork();
  cluster.on('exit', () => cluster.fork());
} else serve();
