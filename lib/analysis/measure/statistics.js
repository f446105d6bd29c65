/** The arithmetic behind exponents, intervals and box plots. */
import {
  gammaln,
  geometricMean,
  linearRegression,
  mean,
  quantileSorted,
  sampleVariance,
} from 'simple-statistics';

/** @typedef {[number, number]} Point */

/** Two-sided 95% points of Student's t, by degrees of freedom. */
const T_95 = [
  [1, 12.706],
  [2, 4.303],
  [3, 3.182],
  [4, 2.776],
  [5, 2.571],
  [7, 2.365],
  [10, 2.228],
  [20, 2.086],
  [Infinity, 1.96],
];
const FIT_POINTS = 16;
const FEWEST_FIT_POINTS = 5;

/**
 * The k in y = a·x^k, over the upper three quarters of x, where fixed costs no longer bend the curve.
 * @param {Point[]} points in order of x
 */
export function fitExponent(points) {
  const largest = points.at(-1)?.[0] ?? 0;
  /** @type {Map<number, Point>} one point for each equal step of log x */
  const spread = new Map();
  for (const [x, y] of points) {
    if (x > 0 && x >= largest / 4 && y > 0)
      spread.set(Math.round((FIT_POINTS * Math.log(largest / x)) / Math.log(4)), [Math.log(x), Math.log(y)]);
  }
  // A curve of a few steps, as batching makes of a short run, has no slope worth giving.
  const levels = new Set([...spread.values()].map(([, y]) => y)).size;
  return levels < FEWEST_FIT_POINTS ? null : Math.round(linearRegression([...spread.values()]).m * 100) / 100;
}

/** @param {number} degrees */
function tPoint(degrees) {
  const above = Math.max(
    1,
    T_95.findIndex(([known]) => known >= degrees),
  );
  const [[low, lowT], [high, highT]] = [T_95[above - 1], T_95[above]];
  return lowT * (highT / lowT) ** ((1 / low - 1 / degrees) / (1 / low - 1 / high));
}

/**
 * The one figure for several trials. Costs and times vary in proportion, so it is their geometric mean, unless one
 * of them is 0.
 * @param {number[]} values
 */
export function centreOf(values) {
  // Equal figures must give that very figure, which a logarithm would not.
  if (new Set(values).size === 1) return values[0];
  return values.every((value) => value > 0) ? geometricMean(values) : mean(values);
}

/**
 * Both sides of a comparison, and Welch's 95% interval for the candidate, given the noise on each side.
 * Comparisons and gates both read this.
 * @param {number[]} baseline one value for each trial
 * @param {number[]} candidate
 * @returns {{ before: number, after: number, interval: [number, number] | null }} without repeats on both sides,
 *   nothing shows the noise and there is no interval
 */
export function estimate(baseline, candidate) {
  const [before, after] = [baseline, candidate].map(centreOf);
  if (baseline.length < 2 || candidate.length < 2) return { before, after, interval: null };
  const isPositive = [...baseline, ...candidate].every((value) => value > 0);
  const [into, back] = isPositive ? [Math.log, Math.exp] : [Number, Number];
  const [a, b] = [baseline, candidate].map((values) => sampleVariance(values.map(into)) / values.length);
  if (a + b < 1e-24) return { before, after, interval: [after, after] };
  const degrees = (a + b) ** 2 / (a ** 2 / (baseline.length - 1) + b ** 2 / (candidate.length - 1));
  const margin = tPoint(degrees) * Math.sqrt(a + b);
  return { before, after, interval: [back(into(after) - margin), back(into(after) + margin)] };
}

/**
 * The estimate as a multiple of the baseline.
 * @param {number[]} baseline
 * @param {number[]} candidate
 * @returns {{ ratio: number | null, interval: [number, number] | null }}
 */
export function ratioOf(baseline, candidate) {
  const { before, after, interval } = estimate(baseline, candidate);
  if (before <= 0) return { ratio: null, interval: null };
  return {
    ratio: after / before,
    interval: interval && [Math.max(0, interval[0] / before), interval[1] / before],
  };
}

/**
 * Tukey's box: an outlier lies more than 1.5 box lengths beyond the box.
 * @param {(share: number) => number} quantile
 * @param {Point[]} counted each value in order, with how often it occurs
 */
export function boxOf(quantile, counted) {
  const [min, q1, median, q3, max] = [0, 0.25, 0.5, 0.75, 1].map(quantile);
  const isInside = (/** @type {Point} */ [value]) =>
    value >= q1 - 1.5 * (q3 - q1) && value <= q3 + 1.5 * (q3 - q1);
  const inside = counted.filter(isInside);
  const outside = counted.filter((point) => !isInside(point));
  return {
    ...{ min, q1, median, q3, max },
    whiskerMin: Math.min(inside[0]?.[0] ?? q1, q1),
    whiskerMax: Math.max(inside.at(-1)?.[0] ?? q3, q3),
    outliers: outside.map(([value]) => value),
    outlierCount: outside.reduce((sum, [, count]) => sum + count, 0),
  };
}

/** @param {number[]} values */
export function boxOfValues(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return boxOf(
    (share) => quantileSorted(sorted, share),
    sorted.map((value) => [value, 1]),
  );
}

/**
 * Averages points into at most `count` equal steps of x.
 * @param {Point[]} points
 * @param {number} count
 * @returns {Point[]} in order of x
 */
export function thin(points, count) {
  const largest = points.reduce((most, [x]) => Math.max(most, x), 0) || 1;
  /** @type {[number, number, number][]} */
  const sums = [];
  for (const [x, y] of points) {
    const sum = (sums[Math.max(0, Math.ceil((x / largest) * count) - 1)] ??= [0, 0, 0]);
    sum[0] += x;
    sum[1] += y;
    sum[2]++;
  }
  return sums.filter(Boolean).map(([x, y, n]) => [x / n, y / n]);
}

/**
 * @param {(number | null)[]} values
 * @returns {import('../../public.js').Range | null}
 */
export function rangeOf(values) {
  const known = values.filter((value) => value !== null);
  if (known.length === 0) return null;
  return {
    min: known.reduce((a, b) => Math.min(a, b)),
    mean: mean(known),
    max: known.reduce((a, b) => Math.max(a, b)),
  };
}

/**
 * The chance of at least `hits` in `tries`, when each has the chance `share`: the binomial's upper tail.
 * @param {number} hits
 * @param {number} tries
 * @param {number} share above 0 and below 1
 */
export function chanceOfAtLeast(hits, tries, share) {
  // At or below the mean it is a half or more, and no judgement needs to know how much.
  if (hits <= tries * share) return 1;
  const logWays = gammaln(tries + 1) - gammaln(hits + 1) - gammaln(tries - hits + 1);
  let term = Math.exp(logWays + hits * Math.log(share) + (tries - hits) * Math.log(1 - share));
  let sum = 0;
  for (let at = hits; at <= tries && term > sum * 1e-9; at++) {
    sum += term;
    term *= ((tries - at) / (at + 1)) * (share / (1 - share));
  }
  return sum;
}
