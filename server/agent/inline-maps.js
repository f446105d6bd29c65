/** The source maps of code that a loader such as tsx compiled in memory, which no file holds. */
import { statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/**
 * @param {import('node:inspector').Session} session
 * @param {(method: string) => unknown} call
 * @returns {Record<string, string>} a `data:` URL for the path of each such script
 */
export function readInlineMaps(session, call) {
  /** @type {Record<string, string>} */
  const maps = {};
  /** @param {{ params: import('node:inspector').Debugger.ScriptParsedEventDataType }} message */
  function note({ params: { url, sourceMapURL, length } }) {
    if (!sourceMapURL?.startsWith('data:') || /[\\/]node_modules[\\/]/.test(url)) return;
    try {
      const path = url.startsWith('file:') ? fileURLToPath(url) : url;
      if (statSync(path).size !== length) maps[path] = sourceMapURL;
    } catch {
      // It was never a file.
    }
  }
  // The debugger lists every script as it is enabled, and none of the server's code runs before it is off again.
  session.on('Debugger.scriptParsed', note);
  call('Debugger.enable');
  call('Debugger.disable');
  session.off('Debugger.scriptParsed', note);
  return maps;
}
