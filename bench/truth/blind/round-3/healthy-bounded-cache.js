// This server is healthy: it keeps the sessions of visitors who have left, but only the latest 100.
import { serve } from './ws-base.js';

const recent = new Map();

function rememberSession(socket) {
  recent.set(
    socket.id,
    Array.from({ length: 600 }, (_, id) => ({ id, seenAt: Date.now() })),
  );
  if (recent.size > 100) recent.delete(recent.keys().next().value);
}

serve({ onJoin: rememberSession });
