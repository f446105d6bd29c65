import { formatMs } from '../../base/format.js';

/** @typedef {import('../../analysis/measure/statistics.js').Point} Point */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('./chart-specs.js').Series} Series */

export const MB = 1e6;
/** @type {Record<string, [string, number]>} how an axis names each unit of a threshold, and what its values are divided by */
export const AXES = {
  ms: ['ms', 1],
  seconds: ['s', 1],
  bytes: ['MB', MB],
  number: ['count', 1],
  share: ['%', 0.01],
  percent: ['%', 1],
};

/** @type {(points: Point[], divisor?: number) => Point[]} */
export const scaled = (points, divisor = 1) =>
  points.map(([x, y]) => [Number(x.toPrecision(6)), Number((y / divisor).toPrecision(6))]);

/**
 * @param {Variant[]} variants
 * @param {(variant: Variant) => Point[]} pointsOf
 * @param {(variant: Variant) => string} [labelOf]
 * @returns {Series[]}
 */
export function seriesOf(variants, pointsOf, labelOf = ({ label }) => label) {
  return variants
    .map((variant, colour) => ({
      colour,
      label: variant.trials.length > 0 ? labelOf(variant) : '',
      points: variant.trials.length > 0 ? pointsOf(variant) : [],
    }))
    .filter(({ points }) => points.length > 0);
}

/**
 * A line for each limit on a timer, unless it is so far above the readings that it would flatten them.
 * @param {import('../../plan/thresholds.js').Threshold[]} thresholds
 * @param {string} name
 * @param {number} highestMs
 * @param {number} xMax
 * @returns {Series[]}
 */
export function limitLines(thresholds, name, highestMs, xMax) {
  return thresholds
    .filter(({ timer, unit, limit }) => timer === name && unit === 'ms' && limit < 3 * highestMs)
    .map(({ limit }) => ({
      label: `limit: ${formatMs(limit)}`,
      points: [
        [0, limit],
        [xMax, limit],
      ],
    }));
}
