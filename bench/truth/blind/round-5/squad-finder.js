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

const players = new Map();

// Each player is offered the squad of four whose ratings lie closest together.
function suggestSquads() {
  const pool = [...players.values()];
  for (const player of pool) {
    let best = Infinity;
    for (let a = 0; a < pool.length; a++) {
      for (let b = a + 1; b < pool.length; b++) {
        for (let c = b + 1; c < pool.length; c++) {
          if (pool[a] === player || pool[b] === player || pool[c] === player) continue;
          const squad = [pool[a], pool[b], pool[c]];
          const spread = Math.hypot(...squad.map(({ rating }) => rating - player.rating));
          if (spread < best) {
            best = spread;
            player.squad = squad.map(({ id }) => id);
          }
        }
      }
    }
  }
}

setInterval(suggestSquads, 1000);

const handlers = {
  hello(client) {
    players.set(client.id, { id: client.id, rating: 800 + Math.random() * 1200, squad: [] });
    send(client, { type: 'welcome', id: client.id });
  },
  join(client, { room }) {
    if (!rooms.has(room)) rooms.set(room, new Set());
    const members = rooms.get(room).add(client);
    client.room = room;
    send(client, {
      type: 'joined',
      members: [...members].map(({ id }) => id),
      squad: players.get(client.id)?.squad,
    });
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
    players.delete(client.id);
  });
});
