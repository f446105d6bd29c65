// One token bucket for all users admits 12 handshakes a second after a burst of 15, so clients who arrive
// together are refused and slower ones all get in.
import { serve } from './io-base.js';

const BURST = 15;
const PER_SECOND = 12;
let tokens = BURST;
let filledAt = performance.now();

function admit(socket, next) {
  const now = performance.now();
  tokens = Math.min(BURST, tokens + ((now - filledAt) / 1000) * PER_SECOND);
  filledAt = now;
  if (tokens < 1) return next(new Error('Please try again later.'));
  tokens -= 1;
  next();
}

serve().use(admit);
