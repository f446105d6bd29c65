/** Findings, and how their sentences are put together. */

/** @typedef {string | false | 0 | null | undefined} Sentence one that is not text is left out */

/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {'failure' | 'answer' | 'warning' | 'note'} severity an answer is a capacity, a recommendation or a ranking
 * @property {string} [headline] one clause, which the verdict may take
 * @property {string} detail the sentences that follow it
 * @property {string} [advice]
 * @property {string} [variant] its label, where there are several
 * @property {import('../../analysis/compare/problems.js').RunProblem} [problem] what it describes
 */

/** @param {string} clause */
export const capitalised = (clause) => clause[0].toUpperCase() + clause.slice(1);

/** @param {Sentence[]} sentences */
export const joinSentences = (...sentences) => sentences.filter(Boolean).join(' ');

/** @type {(id: string, ...sentences: Sentence[]) => Finding[]} */
export const note = (id, ...sentences) =>
  sentences.some(Boolean) ? [{ id, severity: 'note', detail: joinSentences(...sentences) }] : [];

/** @param {Omit<Finding, 'id' | 'severity'>} finding */
export function textOf({ variant, headline, detail, advice }) {
  // A metric's name, as in roundtrip.p95, keeps its letter case.
  const lead = headline && `${/^\S*[.<>=]/.test(headline) ? headline : capitalised(headline)}.`;
  return joinSentences(variant && `${variant}:`, lead, detail, advice);
}
