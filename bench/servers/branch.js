/**
 * A branch for bench/gate.js. Its argument is `unchanged`, `fat` (20 MB more memory) or `flaky` (each login costs six
 * times the CPU on every second start).
 */
import { appendFileSync, statSync } from 'node:fs';
import { easyrtc, start } from './start.js';

const [, , change] = process.argv;
appendFileSync('starts', '.');
const loginMs = change === 'flaky' && statSync('starts').size % 2 === 0 ? 60 : 10;
export const ballast = change === 'fat' ? Buffer.alloc(20e6, 1) : null;

const usedMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;
easyrtc.events.on('authenticate', (/** @type {any[]} */ ...args) => {
  for (const untilMs = usedMs() + loginMs; usedMs() < untilMs;);
  args.at(-1)(null);
});
start();
