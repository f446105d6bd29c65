/** @typedef {{ functionName: string, url: string, lineNumber: number, columnNumber: number }} Frame as in V8's profiles, from 0 */

const MAX_FRAMES = 40;

/**
 * The running stack, innermost first.
 * @returns {(Frame & { atLine: number, atColumn: number })[]} `lineNumber` is where the function starts, and `atLine`
 *   where it is now, from 1
 */
export function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Error.stackTraceLimit = MAX_FRAMES;
    Error.prepareStackTrace = (_, sites) => sites;
    return /** @type {any} */ (new Error().stack).map((/** @type {any} */ site) => ({
      functionName: site.getFunctionName() ?? '',
      url: site.getFileName() ?? '',
      lineNumber: site.getEnclosingLineNumber() - 1,
      columnNumber: site.getEnclosingColumnNumber() - 1,
      atLine: site.getLineNumber(),
      atColumn: site.getColumnNumber(),
    }));
  } catch {
    // The server has frozen Error.
    return [];
  } finally {
    Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}
