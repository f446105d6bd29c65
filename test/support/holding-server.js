/**
 * A Socket.IO server that keeps memory for each visitor in every way named in its arguments. With `tidy` it frees it
 * all again. A comment marks each line that adds something.
 */
import { EventEmitter } from 'node:events';
import { createServer } from 'node:http';
import { Server } from 'socket.io';

const ways = process.argv.slice(2);
const io = new Server(createServer().listen(Number(process.env.PORT), '127.0.0.1'));
const weight = () => Array.from({ length: 6000 }, (_, at) => at + 0.5);

/** Larger than any of the leaks, and none itself. */
const catalogue = new Map(Array.from({ length: 200 }, (_, at) => [`item ${at}`, weight()]));
const feed = new EventEmitter();
export const sessions = new Map();
const state = { seen: new Set() };
const visits = new Map([['lobby', []]]);
const users = {};

const WAYS = {
  listener(socket, data) {
    const forward = () => socket.emit('news', data);
    feed.on('news', forward); // listener
    return () => feed.off('news', forward);
  },
  timer(socket, data) {
    const timer = setInterval(() => socket.emit('tick', data), 600_000); // timer
    return () => clearInterval(timer);
  },
  timeout(socket, data) {
    const timer = setTimeout(() => socket.emit('late', data), 600_000); // timeout
    return () => clearTimeout(timer);
  },
  map(socket, data) {
    sessions.set(socket.id, { data, tags: [catalogue.size] }); // map
    return () => sessions.delete(socket.id);
  },
  set(_, data) {
    state.seen.add(data); // set
    return () => state.seen.delete(data);
  },
  nested(_, data) {
    visits.get('lobby').push(data); // nested
    return () => visits.get('lobby').pop();
  },
  object(socket, data) {
    users[socket.id] = data; // object
    return () => delete users[socket.id];
  },
};

io.on('connection', (socket) => {
  socket.on('enter', (_, reply) => reply([]));
  for (const way of ways.filter((each) => each in WAYS)) {
    const free = WAYS[way](socket, weight());
    if (ways.includes('tidy')) socket.on('disconnect', free);
  }
});
