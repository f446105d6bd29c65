/** A plain WebSocket relay with rooms. Its one argument is JSON that names its behaviours. */
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

const given = JSON.parse(process.argv[2] ?? '{}');
// Under `again` are the behaviours of every second start, which `marker` keeps count of.
const isAgain = given.marker && existsSync(`${given.marker}-${process.env.PORT}`);
if (given.marker) writeFileSync(`${given.marker}-${process.env.PORT}`, '');
const does = { ...given, ...(isAgain && given.again) };

function checkPassword(ms) {
  const before = process.cpuUsage();
  while (Object.values(process.cpuUsage(before)).reduce((a, b) => a + b) < 1000 * ms)
    for (let turn = 0; turn < 2000; turn++) Math.random();
}

const rooms = new Map();
let [ids, relayed] = [0, 0];

async function tell(room, sender, message) {
  const text = JSON.stringify(message);
  for (const member of [...room.members]) {
    if (member === sender) continue;
    if (message.kind === does.dropKind && ++relayed % does.dropEvery === 0) continue;
    if (member.bufferedAmount > does.cutsAtBytes) member.terminate();
    else if (does.waitsForEach) await new Promise((resolve) => member.send(text, resolve));
    else member.send(text);
  }
}

if (does.startMs === 'never') process.exit(1);
await sleep(does.startMs ?? 0);
const server = new WebSocketServer({ host: '127.0.0.1', port: process.env.PORT });
server.on('connection', (socket) => {
  socket.on('error', () => {});
  if (server.clients.size > does.cap) return socket.close(1013, 'full');
  socket.id = `${process.pid}-${++ids}`;
  let room;
  socket.on('message', (data) => {
    const message = JSON.parse(data);
    if (message.type === 'say') {
      room.turn = room.turn.then(() => tell(room, socket, { ...message, from: socket.id }));
      return;
    }
    if (does.loginMs) checkPassword(does.loginMs);
    if (!rooms.has(message.room)) {
      const document = Array(does.documentBytes / 8 || 0).fill(0.5);
      rooms.set(message.room, { members: new Set(), turn: Promise.resolve(), document });
    }
    room = rooms.get(message.room);
    socket.send(JSON.stringify({ type: 'in', id: socket.id, all: [...room.members].map(({ id }) => id) }));
    if (!does.isSilent) tell(room, socket, { type: 'change', added: [socket.id] });
    room.members.add(socket);
  });
  socket.on(
    'close',
    () => room?.members.delete(socket) && tell(room, socket, { type: 'change', removed: [socket.id] }),
  );
});
