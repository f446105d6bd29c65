// Every viewer adds a listener to a shared feed and never removes it, so its socket and chart stay in
// memory.
import { EventEmitter } from 'node:events';
import { serve } from './io-base.js';

const metrics = new EventEmitter().setMaxListeners(0);
setInterval(() => metrics.emit('sample', Math.random()), 5000);

function subscribeToMetrics(socket) {
  const chart = Array.from({ length: 400 }, (_, second) => ({ second, value: Math.random() }));
  metrics.on('sample', (value) => {
    chart.at(-1).value = value;
    socket.emit('sample', value);
  });
}

serve({ onJoin: subscribeToMetrics });
