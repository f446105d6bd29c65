/** Which of a scenario's metrics are worth a glance while it runs. Their declared roles decide. */
import { QUESTIONS } from '../analysis/search/questions.js';
import { formatCount, formatMs } from '../base/format.js';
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

/** @param {import('../record/schema.js').Entry<'trial'>} trial one of a search, or else this gives nothing */
export function describePurpose({ role, experiment, params, variant }) {
  const clients = formatCount(params.connections, 'client');
  if (experiment) return QUESTIONS[experiment.id];
  if (role === 'hold') return `Does it hold ${clients} for ${formatMs(params.durationMs)}?`;
  if (role === 'pace') return `What does the work of ${clients} cost a warm, busy server?`;
  if (role === 'profile' || role === 'growth') return `Where does the time go with ${clients}?`;
  return variant !== undefined && `Does it take ${clients}?`;
}
