// A sound signaling server on plain WebSockets, which each case changes through hooks.
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';

export function serve({ options, onConnect, onLogin, onJoin, onSignal, relay, onLeave } = {}) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: Number(process.env.PORT), ...options });
  const rooms = new Map();
  const peersOf = (client) => [...(rooms.get(client.room) ?? [])].filter((peer) => peer !== client);

  function sendToAll(peers, message) {
    const text = JSON.stringify(message);
    for (const peer of peers) peer.send(text);
  }

  async function login(client) {
    if (onLogin) await onLogin(client);
    client.send(JSON.stringify({ op: 'welcome', id: client.id }));
  }

  function join(client, room) {
    client.room = room;
    if (!rooms.has(room)) rooms.set(room, new Set());
    rooms.get(room).add(client);
    const peers = peersOf(client);
    client.send(JSON.stringify({ op: 'members', ids: peers.map((peer) => peer.id) }));
    sendToAll(peers, { op: 'came', id: client.id });
    onJoin?.(client);
  }

  async function signal(client, { to, kind, data }) {
    const message = { op: 'signal', from: client.id, kind, data };
    if (onSignal) await onSignal(client, message);
    const peers = peersOf(client).filter((peer) => !to || peer.id === to);
    (relay ?? sendToAll)(peers, message);
  }

  function leave(client) {
    const members = rooms.get(client.room);
    if (members) {
      members.delete(client);
      if (members.size === 0) rooms.delete(client.room);
      sendToAll(members, { op: 'went', id: client.id });
    }
    onLeave?.(client);
  }

  server.on('connection', (client, request) => {
    client.id = randomUUID();
    client.on('error', () => client.terminate());
    client.on('close', () => leave(client));
    client.on('message', (bytes) => {
      let message;
      try {
        message = JSON.parse(bytes);
      } catch {
        return client.close(1007);
      }
      if (message?.op === 'hello') login(client);
      if (message?.op === 'join') join(client, message.room);
      if (message?.op === 'signal') signal(client, message);
    });
    onConnect?.(client, request);
  });
  return server;
}
