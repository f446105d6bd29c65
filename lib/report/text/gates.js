/** Relative thresholds and an early end, in words. */
import { formatCount, formatMs, formatShare } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { abortOf } from '../../analysis/judge/problems.js';
import { describeBreach, joinSentences, toSentence } from './problems.js';

/** @typedef {import('./findings.js').Finding} Finding */
/** @typedef {import('../../analysis/judge/thresholds.js').Result} Result */

/**
 * @param {Result} result
 * @returns {string} such as "1.5 s against 1 s for main (+50%)"
 */
export function describeAgainst({ threshold, value, baseline }) {
  if (!baseline || value === null) return 'no data';
  const { format } = UNITS[threshold.unit];
  const change = value / baseline.value - 1;
  const share = Number.isFinite(change)
    ? ` (${change < 0 ? '-' : '+'}${formatShare(Math.round(Math.abs(change) * 1000) / 1000)})`
    : '';
  return `${format(value)} against ${format(baseline.value)} for ${baseline.name}${share}`;
}

/**
 * @param {Result} result of a relative threshold
 * @returns {Finding[]}
 */
export function describeRelative(result) {
  const { threshold, passed, verdict, baseline } = result;
  const { expression } = threshold;
  const id = `threshold:${expression}`;
  if (!baseline) {
    const headline = `there was no data for ${expression}`;
    return passed ? [] : [{ id, severity: 'failure', headline, text: toSentence(headline) }];
  }
  if (verdict === 'passed') return [];
  const { format } = UNITS[threshold.unit];
  const { interval, limit, trials } = baseline;
  const evidence = interval
    ? `The limit is ${format(limit)}. Given the noise in ${formatCount(trials[1], 'trial')} and the baseline's ${trials[0]}, the figure lies between ${format(Math.max(0, interval[0]))} and ${format(interval[1])}.`
    : `The limit is ${format(limit)}. One trial on each side cannot tell noise from a change, so the bare figures decide. Use --repeat=3 or more.`;
  const headline = passed
    ? `cannot tell whether ${expression} holds, with ${describeAgainst(result)}`
    : `${expression} was broken${interval ? '' : ' in a single trial'}, with ${describeAgainst(result)}`;
  const text = joinSentences(
    passed ? toSentence(headline) : `The threshold ${headline}.`,
    evidence,
    passed && interval && 'Its estimate is within the limit, so it passes. Longer trials would settle it.',
  );
  return [{ id, severity: passed ? 'warning' : 'failure', headline, text }];
}

/**
 * @param {NonNullable<import('../../public.js').Summary['aborted']>} aborted
 * @param {import('../../analysis/compare/variants.js').Variant[]} variants
 * @returns {Finding}
 */
export function describeAbort({ expression, variant, trial: number, atMs }, variants) {
  const { run, trials } = variants.find(({ label }) => label === variant) ?? variants[0];
  const trial = trials.find(({ stored }) => stored.abort) ?? trials[0];
  const breach = abortOf(trial);
  const planned = run.header.conditions.repeat * run.header.variants.length;
  const which = planned > 1 ? `trial ${number} of ${planned}` : 'the trial';
  const when = atMs === null ? `after ${which}` : `${formatMs(atMs)} into ${which}`;
  const why = breach ? describeBreach(breach, trial).headline : `${expression} was broken`;
  const reason =
    atMs === null
      ? 'A threshold must hold in every trial, so the others were not run.'
      : `The rest of the trial could not have made up for ${expression}. The figures cover only the time until then.`;
  return {
    id: 'aborted',
    severity: 'failure',
    headline: `the run ended early, ${when}, because ${variants.length > 1 ? `under ${variant}, ` : ''}${why}`,
    text: `--abort-on-fail ended the run ${when}. ${reason}`,
  };
}
