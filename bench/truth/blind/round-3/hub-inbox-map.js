// Inboxes are stored under the id of the socket but deleted under the socket itself, so every visit leaks
// one.
import { serve } from './ws-base.js';

const inboxes = new Map();

function openInbox(socket) {
  const notices = [];
  for (let id = 0; id < 200; id++) notices.push({ id, isRead: false, link: `/notices/${socket.id}/${id}` });
  inboxes.set(socket.id, notices);
}

serve({ onJoin: openInbox, onLeave: (socket) => inboxes.delete(socket) });
