/** Tells the tester when a tweak throws, exits or hangs, with its file and line. */
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Worker } from 'node:worker_threads';
import { describeException } from '../../lib/base/errors.js';
import { callSites } from './call-sites.js';

/** @typedef {import('../../lib/plan/tweak-specs.js').TweakPart} TweakPart */

const BEAT_MS = 100;

/**
 * A file can be written by a process that is about to end, or from another thread. The first fault stays.
 * @param {string} folder
 * @param {string} message
 */
export function reportFault(folder, message) {
  try {
    writeFileSync(join(folder, 'fault'), message, { flag: 'wx' });
  } catch {
    // There is one already, or the tester has gone.
  }
}

/**
 * @param {string} url a frame's, which is a path in CommonJS
 * @param {string} path
 */
export const isFile = (url, path) => url === path || url === pathToFileURL(path).href;

/**
 * The line of this file that is running now, if any is.
 * @param {string} path
 */
export const lineIn = (path) => callSites().find(({ url }) => isFile(url, path))?.atLine;

/** @param {TweakPart[]} tweaks */
const filesOf = (tweaks) =>
  tweaks.flatMap(({ name, path }) => (path ? { name, path: realpathSync(path) } : []));

/**
 * @param {TweakPart[]} tweaks
 * @param {string} folder
 */
export function blameTweaks(tweaks, folder) {
  for (const { name, path } of filesOf(tweaks)) {
    const blame = (/** @type {string} */ cause) => reportFault(folder, `The tweak ${name} failed: ${cause}`);
    process.on('uncaughtExceptionMonitor', (error) => {
      const stack = String(error?.stack);
      if (stack.includes(path) || stack.includes(pathToFileURL(path).href))
        blame(describeException(error, path));
    });
    process.on('exit', (code) => {
      const line = lineIn(path);
      if (line) blame(`it ended the server with process.exit(${code}) (${path}:${line})`);
    });
  }
}

/**
 * Only another thread can look at an event loop that never turns.
 * @param {TweakPart[]} tweaks
 * @param {string} folder
 * @param {number} hangMs
 */
export function watchForHangs(tweaks, folder, hangMs) {
  const beats = new Int32Array(new SharedArrayBuffer(4));
  setInterval(() => Atomics.add(beats, 0, 1), BEAT_MS).unref();
  const workerData = { beats, files: filesOf(tweaks), folder, hangMs };
  new Worker(new URL('./hang-watch.js', import.meta.url), { workerData, execArgv: [], env: {} })
    .on('error', () => {})
    .unref();
}
