// Every answer sends the whole scoreboard to every player, so the traffic grows with the cube of the
// players.
import { serve } from './io-base.js';

const scores = new Map();

function publishScoreboard() {
  io.emit('scoreboard', [...scores.values()]);
}

const io = serve({
  onJoin: (socket) =>
    scores.set(socket.id, { id: socket.id, avatar: `/avatars/${socket.id}.png`, points: 0 }),
  onMessage(socket, message, relay) {
    scores.get(socket.id).points += 10;
    relay();
    publishScoreboard();
  },
  onLeave: (socket) => scores.delete(socket.id),
});
