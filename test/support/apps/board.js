/** A Socket.IO whiteboard behind a login form. Its events have several arguments, bytes and acks. */
import { randomBytes } from 'node:crypto';
import { Server } from 'socket.io';
import { createApp, page } from './serve.js';

export const PASSWORD = 'correct-horse-42';

const SCRIPT = `
const room = location.pathname.split('/').pop();
const socket = io();
socket.on('connect', () => socket.emit('enter', room, { colour: '#336699' }, () => (window.isIn = true)));
let strokes = 0;
window.act = () => {
  socket.emit('cursor', Math.random() * 800, Math.random() * 600);
  const points = crypto.getRandomValues(new Uint8Array(96));
  points[0] = 7;
  points[95] = points.subarray(0, 95).reduce((sum, byte) => sum ^ byte);
  socket.emit('stroke', room, { seq: ++strokes, width: 3, at: Date.now() }, points, () => {});
};`;

export function start(behaviour = {}) {
  const { app, server, books, roomOf, relay } = createApp(behaviour);
  const sessions = new Map();
  const sessionOf = ({ headers }) => sessions.get(/board_sid=(\w+)/.exec(headers.cookie)?.[1]);
  app.get('/login', (request, response) => {
    const [id, csrf] = [16, 12].map((length) => randomBytes(length).toString('hex'));
    sessions.set(id, { csrf });
    response.cookie('board_sid', id, { httpOnly: true }).send(
      `<form method="post" action="/login"><input type="hidden" name="csrf" value="${csrf}">
      <input name="username"><input name="password" type="password"><button>Log in</button></form>`,
    );
  });
  app.post('/login', (request, response) => {
    const session = sessionOf(request);
    const { csrf, username, password } = request.body;
    if (!session || csrf !== session.csrf || password !== PASSWORD) return response.sendStatus(403);
    session.name = username;
    response.redirect('/board/demo');
  });
  app.get('/board/:room', (request, response) =>
    sessionOf(request)?.name
      ? response.send(
          page('<script src="/socket.io/socket.io.js"></script>', `await fetch('/api/news'); ${SCRIPT}`),
        )
      : response.redirect('/login'),
  );
  app.get('/api/news', (_, response) => response.json({ news: [] }));

  const io = new Server(server);
  io.use((socket, next) => next(sessionOf(socket.request)?.name ? undefined : new Error('log in')));
  io.on('connection', (socket) => {
    let [entered, room, strokes] = [null, null, 0];
    const others = () => [...room.members.values()].filter((each) => each !== socket);
    socket.on('enter', (name, _, reply) => {
      [entered, room] = [name, roomOf(name)];
      room.members.set(socket.id, socket);
      room.names.add(sessionOf(socket.request).name);
      for (const other of others()) other.emit('entered', socket.id);
      reply({ ok: true, members: room.members.size });
    });
    socket.on('cursor', (x, y) => {
      if (!Number.isFinite(x + y)) return void books.invalid++;
      for (const other of others()) room.uncounted += other.emit('cursor', socket.id, x, y);
    });
    socket.on('stroke', (name, { seq, at }, points, reply) => {
      const isValid =
        name === entered &&
        seq === ++strokes &&
        Date.now() - at < 20_000 &&
        points.length === 96 &&
        points[0] === 7 &&
        (!behaviour.checksSum ||
          (points.reduce((sum, byte) => sum ^ byte) === 0 && !points.includes('[sb:')));
      reply({ ok: isValid });
      if (!isValid) return void books.invalid++;
      for (const other of others())
        relay(room, () => other.emit(behaviour.strokeEvent ?? 'stroke', socket.id, { seq }, points));
    });
    socket.on('disconnect', () => room?.members.delete(socket.id));
  });
  return { server, books };
}

export async function enter(window, url, name) {
  await window.goto(`${url}/board/demo`);
  await window.fill('[name=username]', name);
  await window.fill('[name=password]', PASSWORD);
  await window.click('button');
}
