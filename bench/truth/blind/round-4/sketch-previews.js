// A shared sketch pad. A worker thread renders a preview for each stroke.
import { createServer } from 'node:http';
import { Worker } from 'node:worker_threads';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

const RENDERER = `
  const { parentPort } = require('node:worker_threads');
  const SIDE = 640;
  const pixels = new Float32Array(SIDE * SIDE);
  parentPort.on('message', ({ job, seed }) => {
    let ink = 0;
    for (let y = 0; y < SIDE; y++) {
      for (let x = 0; x < SIDE; x++) {
        ink += pixels[y * SIDE + x] = Math.exp(-Math.hypot(x - (seed % SIDE), y - 320) / 90);
      }
    }
    parentPort.postMessage({ job, ink });
  });
`;
const renderer = new Worker(RENDERER, { eval: true });
const jobs = new Map();
let lastJob = 0;

renderer.on('message', ({ job, ink }) => {
  jobs.get(job)(ink);
  jobs.delete(job);
});

function renderPreview(seed) {
  return new Promise((resolve) => {
    jobs.set(++lastJob, resolve);
    renderer.postMessage({ job: lastJob, seed });
  });
}

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', async (message, ack) => {
    const ink = await renderPreview(Date.now());
    socket.to(message.to ?? socket.data.room).emit('post', { ...message, ink, from: socket.id });
    ack();
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
