/** @typedef {import('../plan/thresholds.js').Threshold} Threshold */
/** @typedef {Pick<import('./trial.js').TrialAnalysis, 'summary' | 'timers'>} Measured */

/** @type {Record<string, (value: number, limit: number) => boolean>} */
const HOLDS = {
  '<': (value, limit) => value < limit,
  '<=': (value, limit) => value <= limit,
  '>': (value, limit) => value > limit,
  '>=': (value, limit) => value >= limit,
  '=': (value, limit) => value === limit,
  '==': (value, limit) => value === limit,
};

/** @type {(value: number, threshold: Threshold) => boolean} */
export const holds = (value, { operator, limit }) => HOLDS[operator](value, limit);

/**
 * @param {Measured} trial
 * @param {import('../plan/thresholds.js').Metric} metric
 * @returns {number | null}
 */
export function measure({ summary, timers }, { path, timer: name = '', statistic = '' }) {
  if (path) return path.reduce((part, key) => part?.[key], /** @type {any} */ (summary)) ?? null;
  const timer = timers.get(name);
  if (!timer) return null;
  const fixed = { min: timer.minMs, max: timer.maxMs, mean: timer.sumMs / timer.count, count: timer.count };
  return fixed[/** @type {keyof fixed} */ (statistic)] ?? timer.percentile(Number(statistic.slice(1)));
}

/**
 * A threshold must hold in every trial. No data is a failure.
 * @param {Measured[]} trials
 * @param {Threshold} threshold
 * @returns {{ passed: boolean, value: number | null }} with the worst value
 */
export function judge(trials, threshold) {
  const values = trials.map((trial) => measure(trial, threshold));
  const known = values
    .filter((value) => value !== null)
    .sort((a, b) => (threshold.operator.includes('>') ? a - b : b - a));
  if (values.length === 0 || known.length < values.length) return { passed: false, value: null };
  const broken = known.find((value) => !holds(value, threshold));
  return { passed: broken === undefined, value: broken ?? known[0] };
}
