// The server sends every pose at once to the whole of one large room, so the sends grow with the square of
// the clients and use up the CPU.
import { serve } from './ws-base.js';

function sendToRoom(peers, message) {
  const text = JSON.stringify(message);
  for (const peer of peers) peer.send(text);
}

serve({ relay: sendToRoom });
