/** Which of a scenario's metrics are worth a glance while it runs. Their declared roles decide. */
import { BOOKKEEPING, metricOf } from '../record/metrics.js';

/** @typedef {import('../record/schema.js').Metric} Metric */

const WATCHED_ROLES = ['main', 'detail', 'join'];

/**
 * @param {Metric[]} declared
 * @param {string[]} names
 * @returns {string[]} the most telling first
 */
export function watchedTimers(declared, names) {
  return WATCHED_ROLES.flatMap((role) =>
    names.filter((name) => metricOf(declared, 'timer', name).role === role),
  );
}

/**
 * @param {Metric[]} declared
 * @param {string[]} names
 */
export function watchedCounters(declared, names) {
  return names
    .filter((name) => !BOOKKEEPING.some((each) => each === name))
    .map((name) => metricOf(declared, 'counter', name))
    .filter(({ role }) => role === 'flow');
}
