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

const BUDGET_MB = 512;
const BASE_MB = 88;
const SESSION_MB = 8;
let sessions = 0;

function verifyClient(info, done) {
  if (BASE_MB + (sessions + 1) * SESSION_MB <= BUDGET_MB) return done(true);
  done(false, 503, 'Too busy, please slow down', { 'Retry-After': '1' });
}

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
    publish(client, { type: 'post', from: client.id, kind, data });
    send(client, { type: 'ack', ref });
  },
};

const wss = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT), verifyClient });

wss.on('connection', (client) => {
  client.id = randomUUID();
  sessions++;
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
    sessions--;
  });
});
