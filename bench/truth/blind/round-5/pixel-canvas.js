import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { WebSocketServer } from 'ws';

const rooms = new Map();
const send = (client, message) => client.send(JSON.stringify(message));

function publish(sender, message) {
  const text = JSON.stringify(message);
  for (const member of rooms.get(sender.room) ?? []) {
    if (member !== sender) member.send(text);
  }
}

const SIDE = 256;
const storageDir = process.env.CANVAS_STORAGE;
const canvases = new Map();

function openCanvas(name) {
  if (!canvases.has(name)) canvases.set(name, Buffer.alloc(SIDE * SIDE * 4, 0xff));
  return canvases.get(name);
}

async function closeCanvas(name) {
  if (!storageDir) return;
  const pixels = canvases.get(name);
  canvases.delete(name);
  await writeFile(`${storageDir}/${encodeURIComponent(name)}.rgba`, pixels);
}

const handlers = {
  hello(client) {
    send(client, { type: 'welcome', id: client.id });
  },
  join(client, { room }) {
    if (!rooms.has(room)) rooms.set(room, new Set());
    const members = rooms.get(room).add(client);
    client.room = room;
    const canvas = openCanvas(room);
    send(client, { type: 'joined', members: [...members].map(({ id }) => id), bytes: canvas.length });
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
    if (members?.size === 0) closeCanvas(client.room).catch(console.error);
  });
});
