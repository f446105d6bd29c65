// This server is healthy: it holds a fixed table of 120 MB and sends signals on a tick of 100 ms, and it
// loses none of them.
import { serve } from './ws-base.js';

const regions = Buffer.alloc(120_000_000, 1);
const outbox = [];

function flush() {
  for (const { peers, message } of outbox.splice(0)) {
    const text = JSON.stringify(message);
    for (const peer of peers) peer.send(text);
  }
}

function locate(client) {
  client.region = regions[parseInt(client.id.slice(0, 8), 16) % regions.length];
}

setInterval(flush, 100);
serve({ onLogin: locate, relay: (peers, message) => outbox.push({ peers, message }) });
