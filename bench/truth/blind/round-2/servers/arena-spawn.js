// The arena has 48 spawn points, and pickSpawnPoint loops for ever when a 49th player needs one, so the
// server freezes.
import { serve } from './base-socket-io.js';

const SPAWN_POINTS = 48;
const taken = new Set();

function pickSpawnPoint() {
  for (;;) {
    const point = Math.floor(Math.random() * SPAWN_POINTS);
    if (!taken.has(point)) return point;
  }
}

serve({
  onJoin(client) {
    client.spawnPoint = pickSpawnPoint();
    taken.add(client.spawnPoint);
  },
  onLeave: (client) => taken.delete(client.spawnPoint),
});
