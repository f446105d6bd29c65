/** A small server on Socket.IO or on ws. Each event costs it something else, and a comment marks each line at fault. */
const { createServer } = require('node:http');
const { Server } = require('socket.io');
const { WebSocketServer } = require('ws');
const { hashAtOnce, hashInSteps } = require('stepper');

const state = Array.from({ length: 200 }, (_, id) => ({ id, name: `peer ${id}`, at: [id, id / 3] }));

function /* helper */ logRooms(rounds) {
  let text = '';
  for (let left = rounds; left > 0; left--) text = JSON.stringify(state);
  return text;
}

function onJoin(peer) {
  peer.joined = true;
  logRooms(60); /* logs */
}

function onShout(peer) {
  peer.shout('hello');
}

function /* copies */ onCopy(peer) {
  for (const other of peer.all()) other.send(String(JSON.stringify(Array(8).fill(state)).length));
}

function onLogin() {
  const rounds = 4;
  return new Promise((resolve) => {
    hashInSteps(rounds, resolve); /* hashes */
  });
}

function onCheck(peer) {
  peer.checked = true;
  hashAtOnce(); /* checks */
}

function onWhisper(peer) {
  peer.shout('somebody whispers');
  for (let left = 400; left > 0; left--) peer.reply('psst');
}

async function dispatch(handler, peer) {
  await handler(peer);
  peer.done();
}

const handlers = new Map(Object.entries({ join: onJoin, shout: onShout, copy: onCopy, login: onLogin }));
handlers.set('whisper', onWhisper).set('check', onCheck);
handlers.set(
  'scan',
  /* nameless */ async () => {
    await null;
    for (let left = 60; left > 0; left--) state.filter((each) => JSON.stringify(each).length > 99);
  },
);

const server = createServer();
if (process.argv[2] === 'ws') {
  const wss = new WebSocketServer({ server });
  wss.on('connection', (socket) => {
    const peer = {
      all: () => wss.clients,
      reply: (text) => socket.send(text),
      shout(text) {
        for (const other of wss.clients) other.send(text); /* ws sends */
      },
      done: () => socket.send('done'),
    };
    socket.on('message', (text) => dispatch(handlers.get(JSON.parse(text).type), peer));
  });
} else {
  const io = new Server(server);
  io.on('connection', (socket) => {
    socket.join('room');
    const peer = {
      all: () => io.sockets.sockets.values(),
      reply: (text) => io.to(socket.id).emit('reply', text),
      shout(text) {
        socket.to('room').emit('shout', text); /* socket.io sends */
      },
      done: () => socket.emit('done'),
    };
    for (const [name, handler] of handlers) socket.on(name, () => dispatch(handler, peer));
  });
}
server.listen(process.env.PORT, '127.0.0.1');
