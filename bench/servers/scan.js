/** The fault: each message is checked against a long list, mostly in native code. */
import { easyrtc, start } from './start.js';

const bans = Array.from({ length: 20_000 }, (_, index) => ({ id: `banned-${index}`, reason: 'spam' }));

/** @param {string} id */
function isBanned(id) {
  return bans.some((ban) => JSON.stringify(ban).includes(id));
}

easyrtc.events.on('easyrtcMsg', (/** @type {any[]} */ ...args) => {
  if (!isBanned(args[0].getEasyrtcid())) easyrtc.events.emitDefault('easyrtcMsg', ...args);
});
start();
