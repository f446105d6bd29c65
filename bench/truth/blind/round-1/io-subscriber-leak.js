// Each login adds a listener to a shared subscriber, and the cleanup removes a different function, so
// subscribe keeps every departed client in memory.
import { EventEmitter } from 'node:events';
import { serve } from './io-base.js';

const subscriber = new EventEmitter().setMaxListeners(0);

function forward(notice) {
  this.emit('notice', notice);
}

function subscribe(socket) {
  subscriber.on('notice', forward.bind(socket));
}

function unsubscribe(socket) {
  subscriber.off('notice', forward.bind(socket));
}

serve({ onLogin: subscribe, onLeave: unsubscribe });
