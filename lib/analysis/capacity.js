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
 * @property {number | null} lastJoinsP95Ms
 */

/** The search stops when the answer is known this closely. */
const RESOLUTION = 0.05;
const FEWEST_TO_TRUST = 30;

/**
 * @param {TrialAnalysis} trial
 * @param {import('../plan/thresholds.js').Threshold[]} thresholds
 * @returns {Step}
 */
export function judgeStep(trial, thresholds) {
  const { summary, stored } = trial;
  // The early joins met an emptier server and would hide a slow end, so the last ones must pass by themselves too.
  const lastJoins = { summary, timers: timeLastJoins(stored) };
  const lastJoinsP95Ms = lastJoins.timers.get('roundtrip')?.percentile(95) ?? null;
  /** @type {(outcome: Step['outcome'], limitedBy: string, reason: string) => Step} */
  const step = (outcome, limitedBy, reason) => ({
    clients: summary.params.connections,
    outcome,
    limitedBy,
    reason,
    trial,
    lastJoinsP95Ms,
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
  if (value === null) {
    const outcome = summary.errors.length > 0 ? 'failed' : 'void';
    return step(outcome, threshold.expression, `${at} there was no data for ${threshold.expression}`);
  }
  const isShaky = threshold.timer === 'roundtrip' && summary.params.connections < FEWEST_TO_TRUST;
  const doubt = isShaky ? ", though with so few joins that may be only the server's warm-up" : '';
  const measured = UNITS[threshold.unit].format(value) + among + doubt;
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
    // A lone client has nobody to send to, which says less than the failure that led the search down to it.
    steps.find((step) => step.outcome === 'void' && (step.clients > 1 || broke === Infinity)) ??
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

/**
 * Which variant held the most, of those whose rosters stayed right.
 * @param {(ReturnType<typeof concludeSearch> & { variant: import('./variants.js').Variant })[]} searches
 */
export function rankSearches(searches) {
  const [best] = searches
    .filter(({ witness }) => !witness?.summary.rosters?.wrong)
    .sort((a, b) => b.clients - a.clients);
  const baseline = searches.find(({ variant }) => variant === best?.variant.baseline);
  if (!baseline?.clients || best.clients <= baseline.clients * (1 + RESOLUTION)) return [];
  const factor = `${best.limitedBy === 'ceiling' || best.limitedBy === 'generator' ? 'at least ' : ''}${formatNumber(best.clients / baseline.clients)}`;
  const room = best.witness?.summary.rosters?.largestRoom ?? best.clients;
  const isSplit = room < Math.min(best.clients, best.variant.params.roomSize ?? Infinity);
  return [
    `${best.variant.label} holds the most, ${factor} times as many as ${baseline.variant.label}${isSplit ? `, but in rooms of ${formatNumber(room)}` : ''}.`,
  ];
}
