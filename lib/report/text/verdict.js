import { formatCount } from '../../base/format.js';
import { typicalTrial } from '../../analysis/compare/variants.js';

/**
 * The one sentence that every report opens with.
 * @param {ReturnType<typeof import('../../analysis/judge/problems.js').outcomeOf>} outcome
 * @param {import('./findings.js').Finding[]} findings the worst first
 * @param {import('../../analysis/compare/variants.js').Variant[]} variants
 * @param {import('../../analysis/judge/thresholds.js').Result[]} thresholds
 * @returns {import('../../public.js').Summary['verdict']}
 */
export function verdictOf(outcome, findings, variants, thresholds) {
  const headlineOf = (/** @type {string} */ wanted) =>
    findings.find(({ severity, headline }) => severity === wanted && headline)?.headline;
  const [failure, answer, warning] = ['failure', 'answer', 'warning'].map(headlineOf);
  const passed = outcome === 'passed';
  if (outcome === 'interrupted') return { passed, text: 'The run was interrupted, so it has no verdict.' };
  const doubts = thresholds
    .filter(({ verdict }) => verdict === 'unclear')
    .map(({ threshold }) => `threshold:${threshold.expression}`);
  const doubt = findings.find(({ id }) => doubts.includes(id));
  if (passed && doubt) return { passed, text: `Passed, but ${doubt.headline}.` };
  // A gate on the baseline asks whether the change may go in, and not which variant is best.
  const isGate = thresholds.some(({ baseline }) => baseline);
  if (answer && !isGate && (passed || variants.some(({ search }) => search)))
    return { passed, text: `${passed ? 'Passed' : 'Failed'}${/^[A-Z]/.test(answer) ? '.' : ':'} ${answer}.` };
  if (!passed) return { passed, text: `Failed: ${failure ?? 'a trial did not finish'}.` };

  const summaries = variants.flatMap(({ trials }) => trials.map(({ summary }) => summary));
  const isClean = variants.every(({ trials }) =>
    trials.every(({ judgement }) => judgement.excused.length === 0),
  );
  const facts = [
    variants.length > 1 || !typicalTrial(variants[0])
      ? `${formatCount(summaries.length, 'trial')} finished`
      : `${formatCount(typicalTrial(variants[0]).summary.clients.joined, 'client')} joined`,
    isClean && summaries.some(({ messages }) => messages) && 'every message arrived',
    thresholds.length > 0 && 'every threshold held',
  ].filter((fact) => fact !== false);
  return {
    passed,
    text: `Passed: ${new Intl.ListFormat('en').format(facts)}${warning ? `, but ${warning}` : ''}.`,
  };
}
