/** `--parser`: which Socket.IO parser the clients use, checked. */
import { UsageError } from '../base/errors.js';
import { findModule, readExports } from './modules.js';
import { isModulePath } from './tweak-specs.js';

/**
 * @param {string | null} typed
 * @param {number} timeoutMs
 * @returns {Promise<import('./modules.js').ModuleFile | null>} null for the default one
 */
export async function describeParser(typed, timeoutMs) {
  if (typed === null || typed.toLowerCase() === 'default') return null;
  if (/^(socket\.io-)?m(sg|essage)pack(-parser)?$/i.test(typed)) return findModule('parser', 'msgpack');
  if (!isModulePath(typed))
    throw new UsageError(`--parser: expected msgpack, or the path of a parser's file, not "${typed}"`);
  const file = findModule('parser', typed);
  const { functions } = await readExports(file, [], timeoutMs);
  if (!functions.includes('Encoder') || !functions.includes('Decoder'))
    throw new UsageError(`${file.path} is not a Socket.IO parser; export the classes Encoder and Decoder`);
  return file;
}
