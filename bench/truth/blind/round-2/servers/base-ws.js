// This is a healthy room server on a plain WebSocket. Each case changes it through hooks.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { WebSocketServer } from 'ws';

const rooms = new Map();

function findRoom(name) {
  if (!rooms.has(name)) rooms.set(name, new Map());
  return rooms.get(name);
}

function tellOthers(client, message) {
  const text = JSON.stringify(message);
  for (const member of client.members.values()) if (member !== client) member.socket.send(text);
}

/**
 * Every hook is optional. The server awaits `onLogin`, `findRoom` and `onJoin` before it answers.
 * A case that has `onSay` passes each message on by calling the `relay` that it is given.
 */
export function serve(hooks = {}) {
  const server = createServer((request, response) => response.writeHead(426).end());

  new WebSocketServer({ server, ...hooks.options }).on('connection', (socket) => {
    const client = { id: randomUUID(), socket, members: new Map() };
    const send = (message) => socket.send(JSON.stringify(message));
    hooks.onConnect?.(client);

    async function login() {
      await hooks.onLogin?.(client);
      send({ op: 'welcome', id: client.id });
    }

    async function join(name) {
      const members = await (hooks.findRoom ?? findRoom)(name);
      await hooks.onJoin?.(client, members);
      if (socket.readyState !== socket.OPEN) return;
      client.members = members.set(client.id, client);
      send({ op: 'members', ids: [...members.keys()] });
      tellOthers(client, { op: 'came', id: client.id });
    }

    function relay({ to, kind, data }) {
      const message = { op: 'say', from: client.id, to, kind, data };
      if (to) client.members.get(to)?.socket.send(JSON.stringify(message));
      else tellOthers(client, message);
    }

    socket.on('message', (text) => {
      const message = JSON.parse(String(text));
      if (message.op === 'hello') login();
      if (message.op === 'join') join(message.room ?? 'lobby');
      if (message.op !== 'say') return;
      if (hooks.onSay) hooks.onSay(client, message, relay);
      else relay(message);
    });
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      if (client.members.delete(client.id)) tellOthers(client, { op: 'went', id: client.id });
      hooks.onLeave?.(client);
    });
  });

  return server.listen(Number(process.env.PORT), '127.0.0.1');
}
