/** The search for the most clients that meet the thresholds: its next step, and its answer. */
import { formatCount, formatNumber } from '../base/format.js';
import { UNITS } from '../plan/thresholds.js';
import { judge } from './thresholds.js';
import { timeLastJoins } from './timeline.js';

/** @typedef {import('./trial.js').TrialAnalysis} TrialAnalysis */
/**
 * @typedef {object} Step
 * @property {number} clients
 * @property {'passed' | 'failed' | 'void'} outcome `void` says nothing about the server, and ends the search
 * @property {string} limitedBy
 * @property {string} reason
 * @property {TrialAnalysis} trial
 */

/** The search stops when the answer is known this closely. */
const RESOLUTION = 0.05;

/**
 * @param {TrialAnalysis} trial
 * @param {import('../plan/thresholds.js').Threshold[]} thresholds
 * @returns {Step}
 */
export function judgeStep(trial, thresholds) {
  const { summary, stored } = trial;
  /** @type {(outcome: Step['outcome'], limitedBy: string, reason: string) => Step} */
  const step = (outcome, limitedBy, reason) => ({
    clients: summary.params.connections,
    outcome,
    limitedBy,
    reason,
    trial,
  });
  const at = `at ${formatNumber(summary.params.connections)}`;
  const failure = stored.end?.failure;
  if (summary.status === 'interrupted') return step('void', 'interrupted', 'the search was interrupted');
  if (failure && failure.stage !== 'server') {
    return step(
      'void',
      ['generator', 'scenario'].includes(failure.stage) ? 'generator' : 'server',
      `the trial ${at} could not run`,
    );
  }

  // The early joins met an emptier server and would hide a slow end, so the last ones must pass by themselves too.
  const lastJoins = { summary, timers: timeLastJoins(stored) };
  const checks = thresholds.flatMap((threshold) => [
    { threshold, ...judge([trial], threshold), among: '' },
    ...(lastJoins.timers.has(String(threshold.timer)) && threshold.unit === 'ms'
      ? [{ threshold, ...judge([lastJoins], threshold), among: ' among the last joins' }]
      : []),
  ]);
  const broken = checks.find(({ passed }) => !passed);
  const hasErrors =
    summary.errors.length > 0 && !thresholds.some(({ name }) => name.toLowerCase() === 'errorrate');
  if (!broken && !failure && !hasErrors) return step('passed', '', '');
  if (summary.generator.limited)
    return step('failed', 'generator', `${at} the tester gave out, so the server may hold more`);
  if (failure || !broken)
    return step('failed', 'server', `${at} the server failed with ${(failure ?? summary.errors[0]).code}`);
  const { threshold, value, among } = broken;
  const measured = value === null ? 'no data' : UNITS[threshold.unit].format(value) + among;
  return step(
    'failed',
    threshold.expression,
    `${at} the server broke ${threshold.expression}, with ${measured}`,
  );
}

/** @param {Pick<Step, 'clients' | 'outcome'>[]} steps */
function bounds(steps) {
  const counts = (/** @type {string} */ outcome) =>
    steps.filter((step) => step.outcome === outcome).map((step) => step.clients);
  const broke = Math.min(...counts('failed'));
  return { held: Math.max(0, ...counts('passed').filter((clients) => clients < broke)), broke };
}

/**
 * Doubles until a count fails, and then bisects.
 * @param {Pick<Step, 'clients' | 'outcome'>[]} steps
 * @param {number} first
 * @param {number} ceiling
 * @returns {number | null} null when the search is over
 */
export function nextCount(steps, first, ceiling) {
  const { held, broke } = bounds(steps);
  if (steps.some((step) => step.outcome === 'void') || held >= ceiling) return null;
  if (broke === Infinity) return Math.min(2 * held || first, ceiling);
  return broke - held <= Math.max(1, held * RESOLUTION) ? null : Math.floor((held + broke) / 2);
}

/**
 * @param {Step[]} steps
 * @param {{ clients: number, limitedBy: string, reason: string }} ceiling
 */
export function concludeSearch(steps, ceiling) {
  const { held, broke } = bounds(steps);
  const isUnfinished = nextCount(steps, 1, ceiling.clients) !== null;
  const stop =
    steps.find((step) => step.outcome === 'void') ??
    (isUnfinished
      ? { limitedBy: 'interrupted', reason: 'the search was interrupted' }
      : steps.findLast((step) => step.clients === broke)) ??
    ceiling;
  const answer =
    held > 0 ? `${formatCount(held, 'client')} met the thresholds` : 'No count of clients met the thresholds';
  const witness = steps.findLast((step) => step.clients === (held || broke)) ?? steps.at(-1);
  return {
    clients: held,
    limitedBy: stop.limitedBy,
    sentence: `${answer}; ${stop.reason}.`,
    steps,
    witness: witness?.trial,
  };
}
