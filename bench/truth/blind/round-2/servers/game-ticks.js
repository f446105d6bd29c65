// The server is healthy, although it holds each move for up to 150 ms until its next tick while the CPU
// idles.
import { serve } from './base-ws.js';

const pending = [];

setInterval(function tick() {
  for (const send of pending.splice(0)) send();
}, 150);

serve({ onSay: (client, message, relay) => pending.push(() => relay(message)) });
