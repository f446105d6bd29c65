/** The fault: logins queue for a database pool of two connections. */
import { setTimeout as sleep } from 'node:timers/promises';
import { easyrtc, start } from './start.js';

const QUERY_MS = 80;
const pool = [Promise.resolve(), Promise.resolve()];
let queries = 0;

function findUser() {
  const slot = queries++ % pool.length;
  return (pool[slot] = pool[slot].then(() => sleep(QUERY_MS)));
}

easyrtc.events.on('authenticate', async (/** @type {any[]} */ ...args) => {
  await findUser();
  args.at(-1)(null);
});
start();
