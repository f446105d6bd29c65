// The hub acknowledges every notification but silently discards those beyond 60 in each second.
import { serve } from './io-base.js';

let sent = 0;
setInterval(() => (sent = 0), 1000);

serve({
  onMessage(socket, message, relay) {
    if (++sent <= 60) relay();
  },
});
