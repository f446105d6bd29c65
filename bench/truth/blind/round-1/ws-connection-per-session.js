// Each session keeps one of 50 database connections until it ends, so the next login waits without an answer
// until somebody leaves.
import { serve } from './ws-base.js';

const SIZE = 50;
const holders = new Set();
const waiting = new Map();

function handOut() {
  for (const [client, resolve] of waiting) {
    if (holders.size >= SIZE) return;
    waiting.delete(client);
    holders.add(client);
    resolve();
  }
}

function acquire(client) {
  return new Promise((resolve) => {
    waiting.set(client, resolve);
    handOut();
  });
}

function release(client) {
  waiting.delete(client);
  holders.delete(client);
  handOut();
}

serve({ onLogin: acquire, onLeave: release });
