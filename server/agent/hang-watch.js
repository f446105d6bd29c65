/** A thread that looks at the main thread's stack once its event loop has stood still for too long. */
import { Session } from 'node:inspector';
import { workerData } from 'node:worker_threads';
import { isFile, reportFault } from './tweak-faults.js';

/** @type {{ beats: Int32Array, files: { name: string, path: string }[], folder: string, hangMs: number }} */
const { beats, files, folder, hangMs } = workerData;
const CHECK_MS = 250;

let lastBeat = 0;
let stillMs = 0;
setInterval(() => {
  const beat = Atomics.load(beats, 0);
  stillMs = beat === lastBeat ? stillMs + CHECK_MS : 0;
  lastBeat = beat;
  if (stillMs < hangMs || files.length === 0) return;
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
      // A tweak that only passed the work on to EasyRTC is not what holds the loop.
      if (/easyrtc_\w+\.js$/.test(url)) break;
      const tweak = files.find(({ path }) => isFile(url, path));
      if (!tweak) continue;
      const cause = `it held the event loop for ${hangMs / 1000} s (${tweak.path}:${location.lineNumber + 1})`;
      reportFault(folder, `The tweak ${tweak.name} failed: ${cause}`);
      break;
    }
    session.disconnect();
  });
  session.post('Debugger.enable');
  session.post('Debugger.pause');
}
