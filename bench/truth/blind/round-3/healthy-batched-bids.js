// This server is healthy: it holds bids and sends them together every 150 ms.
import { serve } from './io-base.js';

const pending = [];

setInterval(() => {
  for (const relay of pending.splice(0)) relay();
}, 150);

serve({ onMessage: (socket, message, relay) => pending.push(relay) });
