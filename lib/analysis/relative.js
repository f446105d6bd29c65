/** Thresholds that are relative to a baseline, judged from the repeats on both sides. */
import { mean } from 'simple-statistics';
import { keyOf } from '../plan/thresholds.js';
import { counterpartIn, figuresOf, firstOfSameLoad } from './baseline.js';
import { holds } from './thresholds.js';

/** @typedef {import('../plan/thresholds.js').RelativeThreshold} RelativeThreshold */
/** @typedef {import('./variants.js').Variant} Variant */
/**
 * @typedef {Pick<import('../public.js').ThresholdResult, 'passed' | 'verdict' | 'value' | 'baseline'>} Weighed
 */

/** One-sided 95% points of Student's t, by degrees of freedom from 1. Beyond them, it is close to 1.645 + 1.7/n. */
const T_POINTS = [6.314, 2.92, 2.353, 2.132, 2.015, 1.943, 1.895, 1.86];

/**
 * Compares the mean of a variant's trials with the limit that the baseline's trials set, by Student's t with their
 * spread pooled. Costs and times vary in proportion, so it works on logarithms unless a figure is 0.
 * It fails when the mean is beyond the limit and noise cannot explain the change from the baseline.
 * @param {number[]} before the baseline's figure in each trial
 * @param {number[]} after
 * @param {RelativeThreshold} threshold
 * @param {string} name the baseline's
 * @returns {Weighed}
 */
export function weigh(before, after, threshold, name) {
  if (before.length === 0 || after.length === 0)
    return { passed: false, verdict: 'failed', value: null, baseline: null };
  const { factor, offset } = threshold;
  const limits = before.map((value) => value * factor + offset);
  const isPositive = [...before, ...limits, ...after].every((value) => value > 0);
  const [into, back] = isPositive ? [Math.log, Math.exp] : [Number, Number];
  // Equal figures must give that very figure, which a logarithm would not.
  const centreOf = (/** @type {number[]} */ values) =>
    new Set(values).size === 1 ? values[0] : back(mean(values.map(into)));
  const squaresOf = (/** @type {number[]} */ values) =>
    values.reduce((sum, each) => sum + (into(each) - into(centreOf(values))) ** 2, 0);
  const [value, limit] = [after, limits].map(centreOf);
  const degrees = before.length + after.length - 2;
  const margin =
    (T_POINTS[degrees - 1] ?? 1.645 + 1.7 / degrees) *
    Math.sqrt(((squaresOf(limits) + squaresOf(after)) / degrees) * (1 / before.length + 1 / after.length));
  /** @type {[number, number] | null} */
  const interval =
    degrees === 0
      ? null
      : margin === 0
        ? [value, value]
        : [back(into(value) - margin), back(into(value) + margin)];

  // No share of 0 is more than 0, yet a figure that stays at 0 has not grown.
  const isWithin = (/** @type {number} */ figure) =>
    holds(figure, { ...threshold, limit }) || (figure === 0 && limit === 0 && factor !== 1);
  const base = centreOf(before);
  const isWorse = (/** @type {number} */ figure) =>
    !isWithin(figure) || (threshold.operator.startsWith('<') ? figure > base : figure < base);
  const isBroken = !isWithin(value) && interval?.every(isWorse);
  const verdict = isBroken ? 'failed' : interval?.every(isWithin) ? 'passed' : 'unclear';
  return {
    // With no repeat at all the bare figures decide, or the gate could never fail.
    passed: interval ? verdict !== 'failed' : isWithin(value),
    verdict,
    value,
    baseline: { name, value: base, limit, interval, trials: [before.length, after.length] },
  };
}

/**
 * @param {Variant[]} variants
 * @param {RelativeThreshold[]} thresholds
 * @param {import('./baseline.js').Baseline | null} baseline without one, the first variant with the same load
 * @returns {import('./thresholds.js').Result[]}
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
