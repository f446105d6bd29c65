// The server sends no heartbeat and cuts off any connection that is silent for 4 s, so waiting patients are
// dropped.
import { serve } from './ws-base.js';

serve().on('connection', (socket) => {
  const timer = setTimeout(() => socket.terminate(), 4000);
  socket.on('message', () => timer.refresh());
  socket.on('ping', () => timer.refresh());
  socket.on('close', () => clearTimeout(timer));
});
