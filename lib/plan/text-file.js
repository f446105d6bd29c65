import { readFileSync, statSync } from 'node:fs';
import { UsageError, messageOf } from '../base/errors.js';
import { formatBytes } from '../base/format.js';

const CAUSES = new Map([
  ['ENOENT', 'there is no such file; check the path'],
  ['EISDIR', 'it is a folder; name a file'],
  [
    'ERR_ENCODING_INVALID_ENCODED_DATA',
    'it is not UTF-8 text; save it as UTF-8 ("CSV UTF-8" in a spreadsheet)',
  ],
]);

/**
 * Reads a file that the user named. A byte-order mark is dropped.
 * @param {string} path
 * @param {number} maxBytes
 */
export function readTextFile(path, maxBytes) {
  try {
    const stats = statSync(path);
    if (stats.isCharacterDevice()) throw new Error('it is a device; name a file');
    if (stats.size > maxBytes) throw new Error(`it is larger than the limit of ${formatBytes(maxBytes)}`);
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (/** @type {any} */ error) {
    throw new UsageError(`Cannot read ${path}: ${CAUSES.get(error.code) ?? messageOf(error)}`);
  }
}
