// The outbox passes on about 200 messages a second and silently discards acknowledged messages when it is
// full.
import { serve } from './base-socket-io.js';

const OUTBOX_SIZE = 32;
const BATCH_SIZE = 10;
const outbox = [];

setInterval(function drainOutbox() {
  for (const send of outbox.splice(0, BATCH_SIZE)) send();
}, 50);

serve({
  onSay(client, message, relay) {
    if (outbox.length < OUTBOX_SIZE) outbox.push(() => relay(message));
  },
});
