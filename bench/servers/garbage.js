/** The fault: each message makes a new copy of a large state, and drops the last. */
import { easyrtc, start } from './start.js';

let state = Array.from({ length: 200_000 }, (_, id) => ({ id, position: [0, 0, 0] }));

function copyState() {
  return state.map(({ id, position }) => ({ id, position: [...position] }));
}

easyrtc.events.on('easyrtcMsg', (/** @type {any[]} */ ...args) => {
  state = copyState();
  easyrtc.events.emitDefault('easyrtcMsg', ...args);
});
start();
