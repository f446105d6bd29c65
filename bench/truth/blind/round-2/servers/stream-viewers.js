// The server cuts off any client that has sent no message for 6 seconds, although it still answers pings, so
// quiet viewers are dropped.
import { serve } from './base-ws.js';

serve({
  onConnect(client) {
    client.reaper = setTimeout(() => client.socket.terminate(), 6000);
    client.socket.on('message', () => client.reaper.refresh());
  },
  onLeave: (client) => clearTimeout(client.reaper),
});
