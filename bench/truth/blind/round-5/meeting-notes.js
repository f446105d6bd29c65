import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const send = (client, message) => client.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const member of rooms.get(sender.room) ?? []) {
    if (member !== sender) member.send(text);
  }
}

const FLUSH_MS = 100;
let pending = [];

// This stands in for a bulk insert.
const insertNotes = (notes) => sleep(25 + notes.length / 20);

async function flushNotes() {
  if (pending.length === 0) return;
  const batch = [...pending];
  await insertNotes(batch);
  pending = [];
  for (const { client, note } of batch) publish(client, note);
}

setInterval(flushNotes, FLUSH_MS);

const handlers = {
  hello(client) {
    send(client, { type: 'welcome', id: client.id });
  },
  join(client, { room }) {
    if (!rooms.has(room)) rooms.set(room, new Set());
    const members = rooms.get(room).add(client);
    client.room = room;
    send(client, { type: 'joined', members: [...members].map(({ id }) => id) });
  },
  post(client, { ref, kind, data }) {
    pending.push({ client, note: { type: 'post', from: client.id, kind, data } });
    send(client, { type: 'ack', ref });
  },
};

const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT) });

wss.on('connection', (client) => {
  client.id = randomUUID();
  client.on('error', () => client.terminate());
  client.on('message', (raw) => {
    let message;
    try {
      message = JSON.parse(raw);
    } catch {
      return client.close(1007, 'Expected JSON');
    }
    if (Object.hasOwn(handlers, message?.type)) handlers[message.type](client, message);
  });
  client.on('close', () => {
    const members = rooms.get(client.room);
    members?.delete(client);
    if (members?.size === 0) rooms.delete(client.room);
  });
});
