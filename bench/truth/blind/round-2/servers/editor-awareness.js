// Each visit starts an interval that is never cleared, and it keeps the copy of the document that the
// visitor was given in memory.
import { serve } from './base-ws.js';

function openDocument(client) {
  const blocks = Array.from({ length: 600 }, (_, clock) => ({ author: client.id, clock, isDeleted: false }));
  const document = { blocks, cursors: new Map([[client.id, Date.now()]]) };
  setInterval(function expireCursors() {
    for (const [id, seenAt] of document.cursors)
      if (Date.now() - seenAt > 30_000) document.cursors.delete(id);
  }, 3000);
  return document;
}

serve({
  onJoin(client) {
    client.document = openDocument(client);
  },
  onLeave(client) {
    client.document = null;
  },
});
