import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

const broker = new EventEmitter();
const directory = new Map();
const send = (client, message) => client.send(JSON.stringify(message));

function startNode({ publishTo, subscribeTo }) {
  const wss = new WebSocketServer({ noServer: true });

  for (const channel of subscribeTo) {
    broker.on(channel, (room, post) => {
      for (const client of wss.clients)
        if (client.room === room && client.id !== post.from) send(client, post);
    });
  }

  function handle(client, { type, room, ref, kind, data }) {
    if (type === 'hello') send(client, { type: 'welcome', id: client.id });
    if (type === 'join') {
      client.room = room;
      directory.set(room, (directory.get(room) ?? new Set()).add(client.id));
      send(client, { type: 'joined', members: [...directory.get(room)] });
    }
    if (type === 'post') {
      broker.emit(publishTo, client.room, { type: 'post', from: client.id, kind, data });
      send(client, { type: 'ack', ref });
    }
  }

  wss.on('connection', (client) => {
    client.id = randomUUID();
    client.on('error', () => client.terminate());
    client.on('message', (raw) => {
      try {
        handle(client, JSON.parse(raw));
      } catch {
        client.close(1007, 'Expected JSON');
      }
    });
    client.on('close', () => {
      const members = directory.get(client.room);
      members?.delete(client.id);
      if (members?.size === 0) directory.delete(client.room);
    });
  });
  return wss;
}

const nodes = [
  startNode({ publishTo: 'chat', subscribeTo: ['chat'] }),
  startNode({ publishTo: 'chat', subscribeTo: ['chat'] }),
  startNode({ publishTo: 'chat:v2', subscribeTo: ['chat', 'chat:v2'] }),
];
let turn = 0;

createServer((request, response) => response.writeHead(426).end())
  .on('upgrade', (request, socket, head) => {
    const wss = nodes[turn++ % nodes.length];
    wss.handleUpgrade(request, socket, head, (client) => wss.emit('connection', client));
  })
  .listen(Number(process.env.PORT), '127.0.0.1');
