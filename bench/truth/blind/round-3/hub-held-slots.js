// Each client holds one of 48 database sessions until it leaves, so later logins hang without an answer.
import { serve } from './ws-base.js';

const SESSIONS = 48;
const holders = new Set();
const waiters = new Map();

function lendSessions() {
  for (const [socket, resolve] of waiters) {
    if (holders.size >= SESSIONS) return;
    waiters.delete(socket);
    holders.add(socket);
    resolve();
  }
}

serve({
  onLogin: (socket) =>
    new Promise((resolve) => {
      waiters.set(socket, resolve);
      lendSessions();
    }),
  onLeave(socket) {
    waiters.delete(socket);
    holders.delete(socket);
    lendSessions();
  },
});
