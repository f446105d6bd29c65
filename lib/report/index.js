/** An analysis, made ready for every format. */
import { buildDocument } from './document/index.js';
import { buildSummary } from './formats/summary.js';
import { putIntoWords } from './text/index.js';

/** @typedef {ReturnType<typeof buildReport>} Report */

/** @param {import('../analysis/index.js').Analysis} analysis */
export function buildReport(analysis) {
  const text = putIntoWords(analysis);
  return { analysis, summary: buildSummary(analysis, text), document: buildDocument(analysis, text) };
}
