/** The fault: each login waits for another program, synchronously. */
import { execFileSync } from 'node:child_process';
import { easyrtc, start } from './start.js';

function checkLicence() {
  execFileSync('sleep', ['0.04']);
}

easyrtc.events.on('authenticate', (/** @type {any[]} */ ...args) => {
  checkLicence();
  args.at(-1)(null);
});
start();
