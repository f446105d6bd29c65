// Chat between couriers and shops, with a receipt stored for each post.
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from 'socket.io';

const httpServer = createServer();
const io = new Server(httpServer);

class Pool {
  #free;
  #queueLimit;
  #waiting = [];

  constructor({ size, queueLimit }) {
    this.#free = size;
    this.#queueLimit = queueLimit;
  }

  async acquire() {
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    if (this.#waiting.length >= this.#queueLimit) throw new Error('Queue limit reached.');
    await new Promise((resolve) => this.#waiting.push(resolve));
  }

  release() {
    const next = this.#waiting.shift();
    if (next) next();
    else this.#free++;
  }
}

const pool = new Pool({ size: 3, queueLimit: 40 });

async function saveReceipt(receipt) {
  await pool.acquire();
  try {
    // This stands in for the insert.
    return await sleep(30, receipt);
  } finally {
    pool.release();
  }
}

io.on('connection', (socket) => {
  socket.on('room:join', (room, ack) => {
    const others = [...(io.sockets.adapter.rooms.get(room) ?? [])];
    socket.data.room = room;
    socket.join(room);
    ack(others);
  });

  socket.on('post', (message, ack) => {
    socket.to(message.to ?? socket.data.room).emit('post', { ...message, from: socket.id });
    ack();
    saveReceipt({ from: socket.id, kind: message.kind, at: Date.now() });
  });
});

httpServer.listen(Number(process.env.PORT), '127.0.0.1');
