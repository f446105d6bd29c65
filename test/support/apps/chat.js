/** A chat on a plain WebSocket, which wants a subprotocol and a ticket that is good for one connection. */
import { randomUUID } from 'node:crypto';
import { WebSocketServer } from 'ws';
import { createApp, page } from './serve.js';

const SCRIPT = `
const room = location.pathname.split('/').pop();
const name = new URLSearchParams(location.search).get('name') ?? 'guest' + Math.floor(Math.random() * 1000);
const headers = { 'content-type': 'application/json' };
const { ticket } = await (await fetch('/api/ticket', { method: 'POST', headers, body: JSON.stringify({ name, room }) })).json();
await fetch('/api/track', { method: 'POST', headers, body: '{"page":"chat"}' });
const socket = new WebSocket('ws://' + location.host + '/ws/' + room + '?ticket=' + ticket, 'chat.v1');
const send = (message) => socket.send(JSON.stringify(message));
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.type === 'welcome') window.isIn = true;
  if (message.type === 'ping') send({ type: 'pong', nonce: message.nonce });
};
let lines = 0;
window.act = () => send({ type: 'say', id: crypto.randomUUID(), text: 'it\\'s \`line\` \${' + ++lines + '}\\n*/ of ' + name });
// With ?auto the page uses itself, for a test that cannot reach into the window.
if (location.search.includes('auto')) setInterval(act, 300), setTimeout(() => fetch('/api/done'), 2500);`;

/** @param {{ dropEvery?: number, passes?: (from: number, to: number) => boolean }} behaviour by places in the room */
export function start({ passes = () => true, ...behaviour } = {}) {
  const { app, server, books, roomOf, relay } = createApp(behaviour);
  const tickets = new Map();
  const ids = new Set();
  app.get('/room/:room', (_, response) => response.send(page('', SCRIPT)));
  app.post(['/api/track'], (_, response) => response.json({}));
  app.post('/api/ticket', ({ body }, response) => {
    const ticket = randomUUID();
    tickets.set(ticket, body);
    response.json({ ticket });
  });
  const verifyClient = ({ req }) => {
    const { pathname, searchParams } = new URL(req.url, 'http://host');
    req.holder = tickets.get(searchParams.get('ticket'));
    tickets.delete(searchParams.get('ticket'));
    return pathname === `/ws/${req.holder?.room}` && req.headers['sec-websocket-protocol'] === 'chat.v1';
  };
  new WebSocketServer({ server, verifyClient }).on(
    'connection',
    (socket, { holder: { name, room: roomName } }) => {
      const room = roomOf(roomName);
      const send = (to, message) => to.send(JSON.stringify(message));
      room.members.set(socket, socket);
      room.names.add(name);
      send(socket, { type: 'welcome', online: room.members.size });
      const nonces = new Set();
      const pings = setInterval(() => {
        const nonce = randomUUID();
        nonces.add(nonce);
        if (nonces.size > 8) socket.close(4000, 'no pong');
        send(socket, { type: 'ping', nonce });
      }, 700);
      socket.on('message', (data) => {
        const { type, id, text, nonce, ...rest } = JSON.parse(data);
        if (type === 'pong') return void (nonces.delete(nonce) || books.invalid++);
        if (type !== 'say' || ids.has(id) || text.length > 80 || Object.keys(rest).length > 0)
          return void books.invalid++;
        ids.add(id);
        const members = [...room.members.keys()];
        for (const [at, other] of members.entries()) {
          const pass = () => send(other, { type: 'said', name, text });
          if (other === socket) pass();
          else if (passes(members.indexOf(socket), at)) relay(room, pass);
        }
      });
      socket.on('close', () => (clearInterval(pings), room.members.delete(socket)));
    },
  );
  return { server, books };
}

export const enter = (window, url, name) => window.goto(`${url}/room/demo?name=${name}`);
