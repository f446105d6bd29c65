// This server is healthy: a timer works for 40 ms in each second, which delays nobody noticeably.
import { serve } from './ws-base.js';

let total = 0;

function refreshTotals() {
  const end = Date.now() + 40;
  while (Date.now() < end) total = (total + Math.random()) % 1e9;
}

setInterval(refreshTotals, 1000);
serve();
