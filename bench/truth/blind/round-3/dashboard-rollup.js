// A timer rebuilds a report on the event loop for 900 ms in every 2.5 s, however few clients there are.
import { serve } from './io-base.js';

let report = 0;

// The loop is bounded by time, so that the stall is as long on any machine.
function rebuildReport() {
  const end = Date.now() + 900;
  while (Date.now() < end) {
    for (let row = 0; row < 100_000; row++) report = (report + Math.sqrt(row)) % 1e9;
  }
}

setInterval(rebuildReport, 2500);
serve();
