// Every cursor move goes at once to the whole room, with no throttle or batch, so the sends grow with the
// square of the room and use up the CPU.
import { serve } from './base-socket-io.js';

serve({
  onSay({ id, room, socket }, { kind, data }) {
    const { adapter, sockets } = socket.nsp;
    for (const member of adapter.rooms.get(room) ?? []) {
      if (member !== id) sockets.get(member).emit('say', { from: id, kind, data });
    }
  },
});
