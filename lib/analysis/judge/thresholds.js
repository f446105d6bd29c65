/** Whether a fixed limit holds. */
import { printable } from '../../base/format.js';
import { measure } from '../measure/metric.js';

/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/**
 * @typedef {Omit<import('../../public.js').ThresholdResult, 'expression'> & {
 *   threshold: Threshold | import('../../plan/thresholds.js').RelativeThreshold
 * }} Result
 */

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

/** @type {(trial: import('../measure/trial.js').MeasuredTrial, threshold: Threshold) => boolean} the record keeps text printable */
export const isAbortedBy = ({ stored }, { expression }) => stored.abort?.threshold === printable(expression);

/**
 * A threshold must hold in every trial. No data is a failure.
 * @param {import('../measure/trial.js').MeasuredTrial[]} trials
 * @param {Threshold} threshold
 * @returns {{ passed: boolean, value: number | null }} with the worst value
 */
export function judge(trials, threshold) {
  const aborted = trials.find((trial) => isAbortedBy(trial, threshold));
  if (aborted) {
    // Some figures, such as the loss, read 0 in a trial that was cut short.
    const value = measure(aborted, threshold);
    return {
      passed: false,
      value: value === null || holds(value, threshold) ? (aborted.stored.abort?.value ?? null) : value,
    };
  }
  const values = trials.map((trial) => measure(trial, threshold));
  const known = values
    .filter((value) => value !== null)
    .sort((a, b) => (threshold.operator.includes('>') ? a - b : b - a));
  if (values.length === 0 || known.length < values.length) return { passed: false, value: null };
  const broken = known.find((value) => !holds(value, threshold));
  return { passed: broken === undefined, value: broken ?? known[0] };
}
