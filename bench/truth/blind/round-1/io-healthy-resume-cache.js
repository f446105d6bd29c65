// This server is healthy: it keeps 40 kB for each departed client, but only for the latest 200, so its
// memory rises at first and then stays level.
import { randomBytes } from 'node:crypto';
import { serve } from './io-base.js';

const recent = new Map();

function remember(socket) {
  recent.set(socket.id, randomBytes(20_000).toString('hex'));
  if (recent.size > 200) recent.delete(recent.keys().next().value);
}

serve({ onLeave: remember });
