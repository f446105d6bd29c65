// Every move makes a deep copy of the whole world for the undo step, which uses up the CPU whatever the size
// of the room.
import { serve } from './base-ws.js';

let world = {
  turn: 0,
  tiles: Array.from({ length: 5000 }, (_, index) => ({ index, terrain: 'grass', yields: [1, 0, 2] })),
};
const history = { previous: null };

function applyMove() {
  history.previous = world;
  world = structuredClone(world);
  world.turn += 1;
}

serve({
  onSay(client, message, relay) {
    applyMove();
    relay(message);
  },
});
