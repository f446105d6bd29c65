/** The server's own words, beside a problem. */
import { formatCount } from '../../base/format.js';
import { joinSentences } from './sentences.js';

/** @typedef {import('../../public.js').ServerLog} ServerLog */

/** @param {ServerLog['lines'][number]} line */
const quote = ({ text, count, isEstimate }) =>
  `"${text}" (${isEstimate ? 'about ' : ''}${formatCount(count, 'time')})`;

/**
 * What it said as it started, or said only once in passing, is left to the report's table.
 * @param {ServerLog | null} log
 */
export function quoteLog(log) {
  if (!log) return '';
  const warning = log.warnings.find(({ isUnderLoad }) => isUnderLoad);
  const [line] = log.lines;
  return joinSentences(
    warning && `The server warned: ${quote(warning)}.`,
    line?.count > (warning?.count ?? 1) &&
      `The commonest line of its log${log.isSinceFailures ? ' since the failures began' : ''} was ${quote(line)}.`,
  );
}
