// The server acknowledges signals and flushes them in batches as volatile events, so a receiver loses all
// but the first of its signals in a batch.
import { serve } from './io-base.js';

const batch = [];

function flush() {
  for (const { socket, target, message } of batch.splice(0))
    socket.to(target).volatile.emit('signal', message);
}

setInterval(flush, 150);
serve({ relay: (socket, target, message) => batch.push({ socket, target, message }) });
