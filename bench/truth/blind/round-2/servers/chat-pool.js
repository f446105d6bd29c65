// Each client keeps one of 40 database connections until it leaves, so the login of a 41st hangs until
// somebody else goes.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-socket-io.js';

const POOL_SIZE = 40;
const holders = new Set();
const waiters = new Map();

function lendConnections() {
  for (const [client, resume] of waiters) {
    if (holders.size === POOL_SIZE) return;
    waiters.delete(client);
    holders.add(client);
    resume();
  }
}

serve({
  async onLogin(client) {
    await new Promise((resume) => {
      waiters.set(client, resume);
      lendConnections();
    });
    // This wait stands for the only query that the client needs.
    await sleep(3);
  },
  onLeave(client) {
    waiters.delete(client);
    holders.delete(client);
    lendConnections();
  },
});
