/** A server on plain `ws`, in CommonJS. Each message costs it what its argument says. */
const cluster = require('node:cluster');
const { WebSocketServer } = require('ws');

const [fault, workers = 0] = process.argv.slice(2);
const kept = [];

function spin() {
  for (const end = Date.now() + 40; Date.now() < end;) JSON.stringify(process.versions);
}

function doze() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);
}

function hoard() {
  kept.push(Buffer.alloc(100_000, 1));
}

if (cluster.isPrimary && workers > 0) {
  for (let count = 0; count < workers; count++) cluster.fork();
} else {
  new WebSocketServer({ host: '127.0.0.1', port: process.env.PORT }).on('connection', (socket) => {
    socket.on('message', () => {
      ({ spin, doze, hoard })[fault]?.();
      socket.send(JSON.stringify({ pid: process.pid, title: process.title }));
    });
  });
}
