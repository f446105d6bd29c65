import { formatCount } from '../../base/format.js';
import { describeAbort } from './gates.js';

/** @typedef {import('./sentences.js').Finding} Finding */

/** @param {Finding} finding */
const clauseOf = ({ variant, headline }) => `${variant ? `under ${variant}, ` : ''}${headline}`;

/**
 * The one sentence that every report opens with.
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {Finding[]} findings the worst first
 * @param {string | null} diagnosis what `diagnose` found, as a clause
 * @returns {{ text: string, lead?: Finding }} the lead is the finding whose headline it has taken
 */
export function verdictOf({ outcome, variants, thresholds, aborted, searches }, findings, diagnosis) {
  const first = (/** @type {string} */ wanted) =>
    findings.find(({ severity, headline }) => severity === wanted && headline);
  const [failure, answer, warning] = ['failure', 'answer', 'warning'].map(first);
  const word = outcome === 'passed' ? 'Passed' : 'Failed';
  if (outcome === 'interrupted') return { text: 'The run was interrupted, so it has no verdict.' };
  if (failure && (outcome !== 'passed' || !answer)) {
    const early = aborted
      ? `the run ended early, ${describeAbort(aborted, variants[0].run.header).when}, because `
      : '';
    const named = (failure.problem?.threshold ?? failure.problem?.gate?.threshold)?.expression;
    const broken = new Set(
      thresholds.flatMap(({ passed, threshold }) => (passed ? [] : threshold.expression)),
    );
    const others = new Intl.ListFormat('en').format([...broken].filter((expression) => expression !== named));
    const also = others && ` ${others} failed too.`;
    return { text: `${word}: ${early}${clauseOf(failure)}.${also}`, lead: failure };
  }
  if (diagnosis) return { text: `${word}: ${diagnosis}.` };
  const doubt = findings.find(({ problem }) => problem?.gate || problem?.regressions);
  if (doubt) return { text: `${word}, but ${clauseOf(doubt)}.`, lead: doubt };
  // A gate on the baseline asks whether the change may go in, and not which variant is best.
  if (answer && !thresholds.some(({ baseline }) => baseline) && (outcome === 'passed' || searches.length > 0))
    return {
      text: `${word}${answer.id === 'recommendation' ? '.' : ':'} ${clauseOf(answer)}.`,
      lead: answer,
    };
  if (outcome !== 'passed') return { text: 'Failed: a trial did not finish.' };

  const trials = variants.flatMap((variant) => variant.trials);
  const facts = [
    variants.length > 1 || trials.length === 0
      ? `${formatCount(trials.length, 'trial')} finished`
      : `${formatCount(variants[0].trial.figures.clients.joined, 'client')} joined`,
    trials.every(({ problems }) => problems.every(({ isExcused }) => !isExcused)) &&
      trials.some(({ figures }) => figures.messages) &&
      trials.every(({ figures }) => !figures.restart && !figures.impaired && !figures.lossy?.lossRate) &&
      'every counted message arrived',
    trials.length > 0 &&
      trials.every(({ figures }) => figures.restart?.recoveryMs) &&
      'all came back after the restart',
    thresholds.length > 0 && 'every threshold held',
  ].filter((fact) => fact !== false);
  return {
    text: `Passed: ${new Intl.ListFormat('en').format(facts)}${warning ? `, but ${clauseOf(warning)}` : ''}.`,
    lead: warning,
  };
}
