// Players beyond the 40 seats become spectators, and the first answer from a spectator crashes the process.
import { serve } from './io-base.js';

const seats = new Map();

function recordAnswer(socket) {
  seats.get(socket.id).answers++;
}

serve({
  onJoin(socket) {
    if (seats.size < 40) seats.set(socket.id, { answers: 0 });
  },
  onMessage(socket, message, relay) {
    recordAnswer(socket);
    relay();
  },
  onLeave: (socket) => seats.delete(socket.id),
});
