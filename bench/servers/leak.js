/** The fault: an object is kept for each visitor, and never dropped. */
import { easyrtc, start } from './start.js';

const visitors = new Map();

/** @param {string} id */
function rememberVisitor(id) {
  visitors.set(id, { id, history: Array.from({ length: 6000 }, (_, at) => at + 0.5) });
}

easyrtc.events.on('authenticated', (/** @type {any} */ connection, /** @type {Function} */ next) => {
  rememberVisitor(connection.getEasyrtcid());
  next(null);
});
start();
