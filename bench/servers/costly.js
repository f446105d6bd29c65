/** The stock server at a multiple of its CPU time, which is its one argument: 1.5 burns half as much again. */
import { start } from './start.js';

const extra = Number(process.argv[2] ?? 1) - 1;
const usedMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

let markMs = 0;
start();
setImmediate(() => (markMs = usedMs()));
setInterval(() => {
  const untilMs = usedMs() + extra * (usedMs() - markMs);
  while (usedMs() < untilMs);
  markMs = usedMs();
}, 20);
