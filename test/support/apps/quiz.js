/** A quiz whose server names each room, over HTTP or on the socket, and closes a room once it is empty. */
import { randomBytes } from 'node:crypto';
import { WebSocketServer } from 'ws';
import { createApp, page } from './serve.js';

const SCRIPT = `
const asked = new URLSearchParams(location.search);
let code = asked.get('code');
if (!code && asked.has('http')) ({ code } = await (await fetch('/api/rooms', { method: 'POST' })).json());
const socket = new WebSocket('ws://' + location.host + '/ws');
const send = (message) => socket.send(JSON.stringify(message));
socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.type === 'hello') send(code ? { type: 'join', code } : { type: 'create' });
  if (message.type === 'created' || message.type === 'joined') Object.assign(window, { isIn: true, code: code ?? message.code });
};
window.act = () => send({ type: 'guess', text: 'the capital of Peru' });`;

/** @param {'http' | 'socket'} way */
export function quiz(way) {
  let host;
  async function enter(window, url) {
    await window.goto(`${url}/?${host ? `code=${await host.evaluate('code')}` : way}`);
    host ??= window;
  }
  return { start, enter };
}

function start(behaviour) {
  const { app, server, books, roomOf, relay } = createApp(behaviour);
  const open = new Set();
  function openRoom() {
    const code = `Q${randomBytes(3).toString('hex').toUpperCase()}`;
    open.add(code);
    return code;
  }
  app.get('/', (_, response) => response.send(page('', SCRIPT)));
  app.post('/api/rooms', (_, response) => response.json({ code: openRoom() }));
  new WebSocketServer({ server }).on('connection', (socket) => {
    const send = (to, message) => to.send(JSON.stringify(message));
    let code;
    send(socket, { type: 'hello' });
    socket.on('message', (data) => {
      const { type, text, code: wanted } = JSON.parse(data);
      if (type === 'guess') {
        for (const other of roomOf(code).members.keys())
          if (other !== socket) relay(roomOf(code), () => send(other, { type: 'guessed', text }));
        return;
      }
      if (type === 'join' && !open.has(wanted)) return send(socket, { type: 'error' });
      code = type === 'join' ? wanted : openRoom();
      roomOf(code).members.set(socket, socket);
      roomOf(code).names.add(socket);
      send(socket, type === 'join' ? { type: 'joined' } : { type: 'created', code });
    });
    socket.on('close', () => {
      if (code && roomOf(code).members.delete(socket) && roomOf(code).members.size === 0) open.delete(code);
    });
  });
  return { server, books };
}
