/** Results on stdout. One that does not arrive is an error, unless its reader has only left. */
import { fstatSync, writeFileSync } from 'node:fs';
import { describeWriteError } from '../record/folder.js';

/** As after `head` has had enough, or the terminal was closed. */
const READER_LEFT = ['EPIPE', 'EIO', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

/** @type {string | null} */
let failure = null;

/** @param {any} error */
function note(error) {
  if (error && !READER_LEFT.includes(error.code)) failure ??= describeWriteError('stdout', error);
}

/** Keeps a failed write from ending the process, so that a run is never lost to it. */
export function watchOutput() {
  process.stdout.on('error', note);
  process.stderr.on('error', () => {});
}

/** @param {string} text */
export function printResult(text) {
  try {
    // Node's own stream ignores it when a file takes only part of a write.
    if (fstatSync(process.stdout.fd).isFile()) writeFileSync(process.stdout.fd, text);
    else process.stdout.write(text, note);
  } catch (error) {
    note(error);
  }
}

/** @returns {Promise<string | null>} once everything has been written: why some of it could not be */
export async function flushResults() {
  if (process.stdout.writableLength > 0) await new Promise((resolve) => process.stdout.write('', resolve));
  await new Promise(setImmediate);
  return failure;
}
