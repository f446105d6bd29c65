/** The script that anyone would write with socket.io-client. Arguments: URL, clients, joins in flight. */
import { setTimeout as sleep } from 'node:timers/promises';
import { io } from 'socket.io-client';

const [url, clients, concurrency] = process.argv.slice(2);
let started = 0;
let updates = 0;

async function joinInTurn() {
  while (started++ < Number(clients)) {
    const socket = io(url, { transports: ['websocket'], forceNew: true, reconnection: false });
    socket.on('easyrtcCmd', (message, acknowledge) => {
      if (message.msgType === 'roomData') updates++;
      acknowledge?.({ msgType: 'ack' });
    });
    await socket.emitWithAck('easyrtcAuth', {
      msgType: 'authenticate',
      msgData: { apiVersion: '1.1.1-beta' },
    });
  }
}

await Promise.all(Array.from({ length: Number(concurrency) }, joinInTurn));
for (let seen = -1; seen !== updates; await sleep(500)) seen = updates;
console.log(`updates=${updates}`);
process.exit();
