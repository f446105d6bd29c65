/** Tells the tester when a tweak throws, exits or hangs, with its file and line. */
import { realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describeException } from '../../lib/base/errors.js';
import { isFile, watchForHangs } from '../../lib/base/hangs.js';
import { callSites } from './call-sites.js';

/** @typedef {import('../../lib/plan/tweak-specs.js').TweakPart} TweakPart */

/**
 * A file can be written by a process that is about to end, or whose event loop is stuck. The first fault stays.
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
 * @param {TweakPart[]} tweaks
 * @param {string} folder
 * @param {number} hangMs
 */
export function blameHangs(tweaks, folder, hangMs) {
  const files = filesOf(tweaks);
  watchForHangs({ paths: files.map(({ path }) => path), hangMs, excuse: /easyrtc_\w+\.js$/ }, (at, cause) =>
    reportFault(folder, `The tweak ${files[at].name} failed: it ${cause}`),
  );
}
