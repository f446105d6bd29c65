/** Thresholds that are relative to a baseline, judged from the repeats on both sides. */
import { keyOf } from '../../plan/thresholds.js';
import { counterpartIn, figuresOf, firstOfSameLoad } from './baseline.js';
import { estimate } from '../measure/statistics.js';
import { holds } from '../judge/thresholds.js';

/** @typedef {import('../../plan/thresholds.js').RelativeThreshold} RelativeThreshold */
/** @typedef {import('./variants.js').Variant} Variant */
/**
 * @typedef {Pick<import('../../public.js').ThresholdResult, 'passed' | 'verdict' | 'value' | 'baseline'>} Weighed
 */

/**
 * An estimate that is past the limit fails, however noisy it is, or a server's own unsteadiness would excuse it.
 * @param {number[]} before the baseline's figure in each trial
 * @param {number[]} after
 * @param {RelativeThreshold} threshold
 * @param {string} name the baseline's
 * @returns {Weighed & { isOpen: boolean }} it is open while more trials could change the answer
 */
export function weigh(before, after, threshold, name) {
  if (before.length === 0 || after.length === 0)
    return { passed: false, verdict: 'failed', value: null, baseline: null, isOpen: false };
  const { before: base, after: value, interval } = estimate(before, after);
  const limit = base * threshold.factor + threshold.offset;
  // No share of 0 is more than 0, yet a figure that stays at 0 has not grown.
  const isWithin = (/** @type {number} */ figure) =>
    holds(figure, { ...threshold, limit }) || (figure === 0 && limit === 0 && threshold.factor !== 1);
  const passed = isWithin(value);
  const isOpen = !interval?.every((figure) => isWithin(figure) === passed);
  return {
    passed,
    verdict: !passed ? 'failed' : isOpen ? 'unclear' : 'passed',
    value,
    baseline: { name, value: base, limit, interval, trials: [before.length, after.length] },
    isOpen,
  };
}

/**
 * @param {Variant[]} variants
 * @param {RelativeThreshold[]} thresholds
 * @param {import('./baseline.js').Baseline | null} baseline without one, the first variant with the same load
 * @returns {(import('../judge/thresholds.js').Result & { isOpen: boolean })[]}
 */
export function judgeRelative(variants, thresholds, baseline) {
  if (thresholds.length === 0) return [];
  const places = baseline
    ? []
    : firstOfSameLoad(
        variants.map(({ params }) => params),
        thresholds[0],
      );
  return variants.flatMap((variant, at) => {
    if (places[at] === at) return [];
    const other = baseline
      ? counterpartIn(baseline, variant.params, variant.run.header.flags)
      : { label: variants[places[at]].label, figures: figuresOf(variants[places[at]], thresholds) };
    const name = !baseline
      ? other.label
      : baseline.folder + (baseline.variants.length > 1 ? ` (${other.label})` : '');
    const own = figuresOf(variant, thresholds);
    return thresholds.map((threshold) => ({
      threshold,
      variant: variant.label,
      ...weigh(other.figures[keyOf(threshold)] ?? [], own[keyOf(threshold)] ?? [], threshold, name),
    }));
  });
}
