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
} = JSON.parse(process.argv[2] ?? '{}');

const rooms = new Map();
const freeze = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
const FAULTS = { crash: () => process.exit(7), crashSoon: () => setTimeout(process.exit, 100, 7), freeze };

function visit(send) {
  const id = randomUUID();
  let room = { members: new Map() };
  const tellOthers = (message) => room.members.forEach((there, other) => other !== id && there(message));
  return {
    hear({ op, room: name, to, kind, data }) {
      if (op === 'hello') send({ op: 'welcome', id });
      if (op === 'join') {
        if (!rooms.get(name)?.members.size) rooms.set(name, { members: new Map(), owner: id });
        room = rooms.get(name);
        if (room.members.set(id, send).size > 1) room.wasShared = true;
        send({ op: 'members', ids: [...room.members.keys()] });
        tellOthers({ op: 'came', id });
      }
      if (op !== 'say' || (dropsEntities && kind === 'u')) return;
      if (freezesOnMessage) freeze();
      if (to) room.members.get(to)?.({ op, from: id, to, kind, data });
      else tellOthers({ op, from: id, kind, data });
    },
    leave() {
      room.members.delete(id);
      tellOthers({ op: 'went', id });
      // The probe is alone in its room.
      if (room.wasShared && (whoseLeaving === 'anyone' || room.owner === id)) FAULTS[onLeave]?.();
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
      socket.on('message', hear).on('disconnect', leave);
    });
  } else {
    new (require('ws').WebSocketServer)({ server, ...options }).on('connection', (socket) => {
      const { hear, leave } = visit((message) => socket.send(JSON.stringify(message)));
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
