// Every bid takes one of two database connections for 50 ms, so bids queue above 40 a second while the CPU
// idles.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './io-base.js';

const waiters = [];
let free = 2;

async function saveBid() {
  if (free > 0) free--;
  else await new Promise((resolve) => waiters.push(resolve));
  await sleep(50);
  if (waiters.length > 0) waiters.shift()();
  else free++;
}

serve({
  async onMessage(socket, message, relay) {
    await saveBid();
    relay();
  },
});
