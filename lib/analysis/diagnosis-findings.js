/** The diagnosis that speaks for a variant. */
import { formatCount } from '../base/format.js';
import { describeDiagnosis } from '../report/text/profile.js';
import { typicalTrial } from './compare/variants.js';

/**
 * In a search it is that of the fewest clients that failed, and otherwise that of the typical trial.
 * @param {import('./compare/variants.js').Variant} variant
 * @returns {import('./compare/variants.js').JudgedTrial | undefined}
 */
export function diagnosedTrial(variant) {
  const chosen = variant.tried.findLast(({ stored }) => stored.role === 'profile');
  const failed = (variant.search ? variant.tried : [])
    .filter(({ judgement }) => judgement.breaches.length > 0)
    .sort((a, b) => a.summary.params.connections - b.summary.params.connections);
  return [chosen, ...failed, typicalTrial(variant), ...variant.tried].find(
    (trial) => trial?.summary.diagnosis,
  );
}

/** @type {import('../report/text/findings.js').Rule} */
export function diagnosisFinding(variant) {
  const { diagnosis, params } = diagnosedTrial(variant)?.summary ?? {};
  if (!diagnosis) return [];
  const isFault = diagnosis.cause !== 'none' || diagnosis.leak.length > 0;
  const text = describeDiagnosis(diagnosis);
  return [
    {
      id: 'diagnosis',
      cause: `${diagnosis.cause}:${diagnosis.owner}`,
      severity: isFault ? 'warning' : 'note',
      text: variant.search ? `At ${formatCount(Number(params?.connections), 'client')}: ${text}` : text,
    },
  ];
}
