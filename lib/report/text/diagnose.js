/** The three findings that `diagnose` opens with: how many, why no more, and what to change. */
import { formatCount, formatNumber } from '../../base/format.js';
import { describeSearch, isOfLoginsTogether } from './answers.js';
import { joinSentences } from './sentences.js';

/** @param {import('../../analysis/search/capacity.js').Search} search */
export const describeCount = ({ isLowerBound, clients }) =>
  `${isLowerBound ? 'at least ' : ''}${formatNumber(clients)}`;

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {string} next the next step, which is what to change
 * @returns {{ answer: string | null, findings: import('./sentences.js').Finding[] }} the answer is a clause
 */
export function describeDiagnosis({ variants: [own], action }, next) {
  const search = /** @type {NonNullable<typeof own.search>} */ (own.search);
  const { headline, cost, observed, why } = describeSearch(own);
  const holds =
    search.limit && isOfLoginsTogether(search.limit)
      ? `the server takes ${formatCount(search.clients, 'login')} at once, and may hold more clients who come in turn`
      : `the server holds ${describeCount(search)} client${search.clients === 1 ? '' : 's'}`;
  const { search: tweaked, params } = action.variant;
  const gain =
    action.id === 'install-tweak' && tweaked ? `, and ${describeCount(tweaked)} with ${params.tweak}` : '';
  const whyNoMore = search.limit
    ? joinSentences(observed, why) || 'The run does not show why.'
    : joinSentences('No count failed, so there was no limit to explain.', observed);
  return {
    answer: search.clients > 0 ? holds + gain : null,
    findings: [
      { id: 'capacity', severity: 'answer', headline, detail: cost },
      { id: 'why', severity: 'answer', detail: whyNoMore },
      { id: 'recommendation', severity: 'answer', detail: next },
    ],
  };
}
