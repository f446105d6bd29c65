/** Reading one metric from a trial. */
import { metricOf } from '../../record/metrics.js';

/**
 * @param {{ figures: object, timers: Map<string, import('../../record/histogram.js').Timer> }} trial
 * @param {import('../../plan/thresholds.js').Metric} metric
 * @returns {number | null}
 */
export function measure({ figures, timers }, { path, timer: name = '', statistic = '' }) {
  if (path) return path.reduce((part, key) => part?.[key], /** @type {any} */ (figures)) ?? null;
  const timer = timers.get(name);
  if (!timer) return null;
  const fixed = { min: timer.minMs, max: timer.maxMs, mean: timer.sumMs / timer.count, count: timer.count };
  return fixed[/** @type {keyof fixed} */ (statistic)] ?? timer.percentile(Number(statistic.slice(1)));
}

/** @type {(trial: Pick<import('./trial.js').MeasuredTrial, 'header'>, timer: string) => string} */
export const roleOf = ({ header }, timer) => metricOf(header.metrics, 'timer', timer).role;

/**
 * How often a timer crosses the link: a join takes several round trips, and anything else one.
 * @type {(trial: Pick<import('./trial.js').MeasuredTrial, 'header'>, timer: string) => number}
 */
export const crossingsOf = (trial, timer) =>
  2 * (roleOf(trial, timer) === 'join' ? trial.header.protocol.joinRoundTrips : 1);

/**
 * The least of a timer that is the impaired link's doing. A scenario's own timer may never cross the link.
 * @type {(trial: import('./trial.js').MeasuredTrial, timer: string) => number}
 */
export const linkShareOf = (trial, timer) =>
  Math.min(
    crossingsOf(trial, timer) *
      (trial.stored.params.impaired == null ? (trial.stored.params.latencyMs ?? 0) : 0),
    trial.timers.get(timer)?.percentile(50) ?? 0,
  );
