/** A thread that looks at the main thread's stack once its event loop has stood still for too long. */
import { Session } from 'node:inspector';
import { workerData } from 'node:worker_threads';
import { HANG_EVENT, isFile } from './hangs.js';

/** @type {import('./hangs.js').HangRules & { beats: Int32Array }} */
const { beats, paths, hangMs, excuse } = workerData;
const CHECK_MS = 250;

let lastBeat = 0;
let stillMs = 0;
setInterval(() => {
  const beat = Atomics.load(beats, 0);
  stillMs = beat === lastBeat ? stillMs + CHECK_MS : 0;
  lastBeat = beat;
  if (stillMs < hangMs || paths.length === 0) return;
  stillMs = 0;
  look();
}, CHECK_MS);

function look() {
  const session = new Session();
  /** @type {Map<string, string>} */
  const urls = new Map();
  session.connectToMainThread();
  session.on('Debugger.scriptParsed', ({ params }) => urls.set(params.scriptId, params.url));
  session.once('Debugger.paused', ({ params }) => {
    for (const { location } of params.callFrames) {
      const url = urls.get(location.scriptId) ?? '';
      if (excuse?.test(url)) break;
      const at = paths.findIndex((path) => isFile(url, path));
      if (at < 0) continue;
      // A message would wait for the event loop, but the inspector can run code on a paused thread.
      const expression = `process.emit('${HANG_EVENT}', ${at}, ${location.lineNumber + 1})`;
      return session.post('Runtime.evaluate', { expression }, () => session.disconnect());
    }
    session.disconnect();
  });
  session.post('Debugger.enable');
  session.post('Debugger.pause');
}
