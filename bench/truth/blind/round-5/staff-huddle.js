import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const send = (client, message) => client.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const member of rooms.get(sender.room) ?? []) {
    if (member !== sender) member.send(text);
  }
}

const SHARE_LATENCY_MS = 4;
const latch = new Int32Array(new SharedArrayBuffer(4));

// This stands in for a read from the office's file share.
function readBadge(id) {
  Atomics.wait(latch, 0, 0, SHARE_LATENCY_MS);
  return { id, title: 'Staff', floor: id.charCodeAt(0) % 7 };
}

const handlers = {
  hello(client) {
    send(client, { type: 'welcome', id: client.id });
  },
  join(client, { room }) {
    if (!rooms.has(room)) rooms.set(room, new Set());
    const members = rooms.get(room).add(client);
    client.room = room;
    const badges = [...members].map(({ id }) => readBadge(id));
    send(client, { type: 'joined', members: [...members].map(({ id }) => id), badges });
  },
  post(client, { ref, kind, data }) {
    publish(client, { type: 'post', from: client.id, kind, data });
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
