/** The script that anyone would write with socket.io-client. bench/tools.js gives it its work. */
import { setTimeout as sleep } from 'node:timers/promises';
import { io } from 'socket.io-client';

const { clients, concurrency, messages, rate } = JSON.parse(String(process.env.WORK));
/** @type {import('socket.io-client').Socket[]} */
const sockets = [];
/** @type {number[]} */
const latencies = [];
let pushes = 0;

async function joinInTurn() {
  while (sockets.length < clients) {
    const socket = io(process.env.URL, { transports: ['websocket'], forceNew: true, reconnection: false });
    sockets.push(socket);
    socket.on('easyrtcCmd', (message, acknowledge) => {
      if (message.msgType === 'roomData') pushes++;
      acknowledge?.({ msgType: 'ack' });
    });
    socket.on('easyrtcMsg', ({ msgData }, acknowledge) => {
      pushes++;
      latencies.push(Date.now() - msgData.sentAt);
      acknowledge?.({ msgType: 'ack' });
    });
    await socket.emitWithAck('easyrtcAuth', {
      msgType: 'authenticate',
      msgData: { apiVersion: '1.1.1-beta' },
    });
  }
}

/** @type {(socket: (typeof sockets)[number], index: number) => Promise<void>} */
async function talk(socket, index) {
  await sleep((1000 * index) / rate / clients);
  for (let sent = 0; sent < messages; sent++) {
    const msgData = { sentAt: Date.now(), text: 'x'.repeat(100) };
    socket.emit('easyrtcMsg', { msgType: 'chat', targetRoom: 'default', msgData }, () => {});
    await sleep(1000 / rate);
  }
}

await Promise.all(Array.from({ length: concurrency }, joinInTurn));
await Promise.all(sockets.map(talk));
for (let seen = -1; seen !== pushes; await sleep(1000)) seen = pushes;
console.log(`pushes=${pushes} timed=${latencies.length}`);
process.exit();
