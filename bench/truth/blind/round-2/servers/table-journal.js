// For every move, commitMove holds the event loop for 7 ms in a synchronous write, so the server stalls at
// about 140 moves a second with little CPU in use.
import { serve } from './base-ws.js';

const disk = new Int32Array(new SharedArrayBuffer(4));

function commitMove() {
  // This wait stands for a synchronous flush to a disk, and takes the same time on every machine.
  Atomics.wait(disk, 0, 0, 7);
}

serve({
  onSay(client, message, relay) {
    commitMove();
    relay(message);
  },
});
