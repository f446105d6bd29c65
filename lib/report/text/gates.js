/** Comparisons with a baseline and an early end, in words. */
import { formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';

/** @typedef {import('./problems.js').Observation} Observation */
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
 * @param {Result} result of a relative threshold that did not clearly pass
 * @returns {Observation}
 */
export function describeGate(result) {
  const {
    threshold: { expression, unit },
    passed,
    baseline,
  } = result;
  if (!baseline) return [`there was no data for ${expression}`];
  const { format } = UNITS[unit];
  const { interval, limit, trials } = baseline;
  return [
    passed
      ? `cannot tell whether ${expression} holds, with ${describeAgainst(result)}`
      : `${expression} was broken${interval ? '' : ' in a single trial'}, with ${describeAgainst(result)}`,
    `The limit is ${format(limit)}.`,
    interval
      ? `Given the noise in ${formatCount(trials[1], 'trial')} and the baseline's ${trials[0]}, the figure lies between ${format(Math.max(0, interval[0]))} and ${format(interval[1])}.`
      : 'One trial on each side cannot tell noise from a change, so the bare figures decide.',
    passed && interval && 'Its estimate is within the limit, so it passes.',
  ];
}

/**
 * @param {import('../../analysis/compare/variants.js').Variant} variant
 * @param {ReturnType<typeof import('../../analysis/compare/comparison.js').regressionsOf>} regressions
 * @returns {Observation}
 */
export function describeRegressions({ baseline }, regressions) {
  const ratios = regressions.map(({ metric, ratio }) => `${formatNumber(ratio)} times the ${metric.title}`);
  return [
    `the server does worse than under ${baseline?.label}, with ${new Intl.ListFormat('en').format(ratios)}`,
    regressions.every(({ isRepeated }) => !isRepeated) &&
      'One trial on each side does not show how much of that is noise.',
  ];
}

/**
 * @param {NonNullable<import('../../public.js').Summary['aborted']>} aborted
 * @param {import('../../record/stored-run.js').StoredRun['header']} header
 * @returns {{ when: string, reason: string }}
 */
export function describeAbort({ expression, trial, atMs }, { conditions, variants }) {
  const planned = conditions.repeat * variants.length;
  const which = planned > 1 ? `trial ${trial} of ${planned}` : 'the trial';
  return atMs === null
    ? { when: `after ${which}`, reason: 'A threshold must hold in every trial, so the others were not run.' }
    : {
        when: `${formatMs(atMs)} into ${which}`,
        reason: `The rest of the trial could not have made up for ${expression}. The figures cover only the time until then.`,
      };
}
