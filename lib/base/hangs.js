/** Finds the line at which a user's module holds the event loop. Only another thread can look at such a loop. */
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';

/**
 * @typedef {object} HangRules
 * @property {string[]} paths of the modules, with links resolved
 * @property {number} hangMs how long the loop may stand still
 * @property {RegExp} [excuse] a module is not blamed while it has passed the work on to such a file
 */

export const HANG_EVENT = 'signalbench:hang';
const BEAT_MS = 100;

/**
 * @param {string} url a frame's, which is a path in CommonJS
 * @param {string} path
 */
export const isFile = (url, path) => url === path || url === pathToFileURL(path).href;

/**
 * @param {HangRules} rules
 * @param {(at: number, cause: string) => void} onHang gets the module's place in `paths`. It runs in the middle of
 *   the hang, so it cannot wait for anything.
 */
export function watchForHangs(rules, onHang) {
  const beats = new Int32Array(new SharedArrayBuffer(4));
  setInterval(() => Atomics.add(beats, 0, 1), BEAT_MS).unref();
  process.on(HANG_EVENT, (at, line) =>
    onHang(at, `held the event loop for ${rules.hangMs / 1000} s (${rules.paths[at]}:${line})`),
  );
  const workerData = { ...rules, beats };
  new Worker(new URL('./hang-watch.js', import.meta.url), { workerData, execArgv: [], env: {} })
    .on('error', () => {})
    .unref();
}
