// The server is healthy, although it keeps the sessions of the last 100 leavers, so its memory rises at
// first and then stays level.
import { serve } from './base-socket-io.js';

const SESSIONS_KEPT = 100;
const resumable = new Map();

serve({
  onJoin(client) {
    client.session = Array.from({ length: 600 }, (_, clock) => ({
      author: client.id,
      clock,
      isDeleted: false,
    }));
  },
  onLeave(client) {
    resumable.set(client.id, client.session);
    if (resumable.size > SESSIONS_KEPT) resumable.delete(resumable.keys().next().value);
  },
});
