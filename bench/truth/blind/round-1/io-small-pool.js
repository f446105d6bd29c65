// Every signal waits for one of two database connections, and a write takes 20 ms, so the server relays at
// most 100 signals a second with an idle CPU.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './io-base.js';

const waiting = [];
let free = 2;

async function storeSignal() {
  if (free > 0) free -= 1;
  else await new Promise((resolve) => waiting.push(resolve));
  await sleep(20);
  if (waiting.length > 0) waiting.shift()();
  else free += 1;
}

serve({ onSignal: storeSignal });
