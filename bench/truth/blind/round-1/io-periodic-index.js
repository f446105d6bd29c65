// A timer runs rebuildDirectory on the event loop for 900 ms in every 2.5 s, with or without clients, and
// every signal waits behind it.
import { serve } from './io-base.js';

const directory = Array.from({ length: 2000 }, (_, index) => 'room ' + ((index * 7919) % 2000));

// The deadline makes the job take as long on any machine.
function rebuildDirectory() {
  const end = performance.now() + 900;
  while (performance.now() < end) directory.reverse().sort();
}

setInterval(rebuildDirectory, 2500);
serve();
