// This server is healthy: it pings every 2 s and cuts off only the clients that do not answer, so silent
// clients may stay as long as they like.
import { serve } from './ws-base.js';

function keepAlive(client) {
  let hasAnswered = true;
  const timer = setInterval(() => {
    if (!hasAnswered) return client.terminate();
    hasAnswered = false;
    client.ping();
  }, 2000);
  client.on('pong', () => (hasAnswered = true));
  client.on('close', () => clearInterval(timer));
}

serve({ onConnect: keepAlive });
