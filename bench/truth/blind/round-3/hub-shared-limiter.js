// All clients share one limiter of 20 handshakes a second, so a burst is refused with 503 although any
// number can stay.
import { serve } from './ws-base.js';

let tokens = 25;
setInterval(() => (tokens = Math.min(25, tokens + 1)), 50);

serve({
  verifyClient(request, done) {
    if (tokens < 1) return done(false, 503);
    tokens--;
    done(true);
  },
});
