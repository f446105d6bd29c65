// The strokes of all boards wait in one queue for a save of 8 ms each, so above about 120 strokes a second
// they are late while the CPU idles.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from './base-socket-io.js';

let lastSave = Promise.resolve();

function saveStroke() {
  // This wait stands for a write to remote storage.
  lastSave = lastSave.then(() => sleep(8));
  return lastSave;
}

serve({
  async onSay(client, message, relay) {
    await saveStroke();
    relay(message);
  },
});
