// The server cuts off any client that has been silent for 6 s but never pings, so it drops healthy clients
// who only wait in a room.
import { serve } from './ws-base.js';

function watchSilence(client) {
  const timer = setTimeout(() => client.terminate(), 6000);
  for (const event of ['message', 'ping', 'pong']) client.on(event, () => timer.refresh());
  client.on('close', () => clearTimeout(timer));
}

serve({ onConnect: watchSilence });
