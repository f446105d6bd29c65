/** From stored runs to everything that a report says, as data. It reads nothing but the record. */
import { UsageError } from '../base/errors.js';
import { refuseIdleGates } from '../plan/conflicts.js';
import { parseThresholds } from '../plan/thresholds.js';
import { advise } from './advise.js';
import { takeBaseline } from './compare/baseline.js';
import { compareVariants, metricsFor } from './compare/comparison.js';
import { outcomeOf, problemOfRefusal, problemsOfRun } from './compare/problems.js';
import { recommend, recommendByCapacity } from './compare/recommendation.js';
import { judgeRelative } from './compare/relative.js';
import { findTrend } from './compare/trend.js';
import { groupVariants } from './compare/variants.js';
import { concludeForecast } from './forecast/index.js';
import { holds, isAbortedBy, judge } from './judge/thresholds.js';

/** @typedef {import('../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {import('./compare/variants.js').Variant} Variant */
/** @typedef {import('./judge/thresholds.js').Result} Result */
/** @typedef {ReturnType<typeof judgeRuns>} JudgedRuns */
/** @typedef {ReturnType<typeof analyse>} Analysis */

/** A run that ended early lacks the repeats that a relative threshold needs. */
const LEFT_OPEN = /** @type {const} */ ({ passed: true, verdict: 'unclear', baseline: null });

/** @param {StoredRun} run the thresholds that cut it short */
const abortsOf = (run) =>
  run.header.ceiling ? [] : run.trials.flatMap(({ abort }) => abort?.threshold ?? []);

/**
 * @param {StoredRun[]} runs one, or several with the baseline first
 * @param {string[]} [expressions] thresholds in place of those stored
 * @param {StoredRun | null} [against] the baseline of relative thresholds, in place of the stored one or the first run
 */
export function analyse(runs, expressions = [], against = null) {
  const judged = judgeRuns(runs, expressions, against);
  return { ...judged, action: advise(judged) };
}

/**
 * @param {StoredRun[]} runs
 * @param {string[]} expressions
 * @param {StoredRun | null} against
 */
function judgeRuns(runs, expressions, against) {
  const [{ header }] = runs;
  const forecasting = runs.find((run) => run.header.command === 'forecast');
  if (forecasting && runs.length > 1)
    throw new UsageError(
      `${forecasting.folder} is a forecast, which decides no comparison; compare runs of run or capacity`,
    );
  const declared = {
    timers: runs.flatMap((run) => run.header.scenario.timers),
    counters: runs.flatMap((run) => run.header.scenario.counters),
  };
  const parse = (/** @type {string[]} */ list) => parseThresholds(list, declared);
  const isAfresh = expressions.length > 0;
  // A search is always judged by the thresholds that steered it, and a run by the one that cut it short.
  const ownOf = (/** @type {StoredRun} */ run) =>
    isAfresh && !run.header.ceiling
      ? [...new Set([...expressions, ...abortsOf(run)])]
      : run.header.thresholds;
  const gates = parse(runs.length > 1 || (isAfresh && header.ceiling) ? expressions : ownOf(runs[0]));
  refuseIdleGates(
    runs.find((run) => run.header.ceiling)?.header.command ?? 'run',
    { baseline: against?.folder },
    gates,
  );

  const sweep = groupVariants(runs, (run) => parse(ownOf(run)).absolute);
  const { variants } = sweep;
  const searches = variants.flatMap((variant) => (variant.search ? [{ variant, ...variant.search }] : []));
  const metrics = searches.length > 0 ? [] : metricsFor(variants);
  const comparisons = compareVariants(sweep, metrics);
  const trend = findTrend(variants, runs, metrics);
  const baselineRun = against ?? (runs.length > 1 && gates.relative.length > 0 ? runs[0] : null);
  const baseline = baselineRun ? takeBaseline(baselineRun, gates.relative) : header.baseline;
  const relative = judgeRelative(
    variants.filter(({ run }) => run !== baselineRun),
    gates.relative,
    baseline,
  );

  /** @type {Result[]} */
  const thresholds = variants.flatMap((variant) => {
    const { label, search, run } = variant;
    const isAborted = abortsOf(run).length > 0;
    const fixed =
      search?.answer && !isAfresh && runs.length === 1
        ? search.answer.checks.map(resultOfCheck)
        : gates.absolute.map((threshold) => ({ threshold, ...judgeVariant(variant, threshold, isAborted) }));
    return [
      ...fixed.map((result) => ({ ...result, variant: label, baseline: null })),
      ...relative
        .filter((result) => result.variant === label)
        .map((result) => (isAborted ? { ...result, ...LEFT_OPEN } : result)),
    ];
  });

  const aborted = abortIn(variants);
  const unfit = relative.filter(({ passed }) => !passed).map(({ variant }) => variant);
  const status = runs.find((run) => run.status !== 'complete')?.status ?? 'complete';
  const isDiagnosis = header.command === 'diagnose' && runs.length === 1;
  // The limit of the server under a tweak that `diagnose` tried is no problem of the user's.
  const problems = problemsOfRun(
    { ...sweep, variants: isDiagnosis ? [variants[0]] : variants, trend },
    thresholds,
    metrics,
  );
  const [own] = searches;
  const forecast = own && runs.length === 1 ? concludeForecast(own.variant.tried, own, runs[0]) : null;
  if (forecast?.refusal && own.variant.trial) problems.push(problemOfRefusal(forecast, own.variant));
  return {
    ...{ forecast, isForecast: Boolean(forecasting) },
    ...{ ...sweep, runs, status, aborted, isDiagnosis, searches, metrics, comparisons, thresholds, problems },
    trend,
    outcome: outcomeOf(status, variants, thresholds, problems),
    recommendation:
      aborted || trend
        ? null
        : searches.length > 0
          ? recommendByCapacity(variants)
          : recommend(sweep, metrics, comparisons, gates.absolute, unfit),
    /** A run besides these, that thresholds compare with. */
    baseline: gates.relative.length > 0 && baselineRun !== runs[0] ? baseline : null,
    /** Every trial, in the order in which they ran. */
    trials: runs.flatMap((run) =>
      variants
        .filter((variant) => variant.run === run)
        .flatMap(({ tried, label }) => tried.map((trial) => ({ ...trial, variant: label })))
        .sort((a, b) => a.stored.trial - b.stored.trial),
    ),
  };
}

/**
 * In a run that was aborted, a threshold that no trial broke is left open.
 * @param {Variant} variant
 * @param {import('../plan/thresholds.js').Threshold} threshold
 * @param {boolean} isAborted
 * @returns {Pick<Result, 'passed' | 'verdict' | 'value'>}
 */
function judgeVariant({ trials }, threshold, isAborted) {
  const { passed, value } = judge(trials, threshold);
  if (!isAborted) return { passed, verdict: passed ? 'passed' : 'failed', value };
  const finished = trials.filter(
    (trial) => trial.figures.status === 'complete' || isAbortedBy(trial, threshold),
  );
  const known = finished.length > 0 ? judge(finished, threshold) : null;
  return known && !known.passed
    ? { ...known, verdict: 'failed' }
    : { passed: true, verdict: 'unclear', value };
}

/**
 * A search lets a count pass whose few slow readings may be chance, even if they put the percentile over its limit.
 * @param {import('./judge/repeats.js').Check} check
 * @returns {Pick<Result, 'threshold' | 'passed' | 'value' | 'verdict'>}
 */
function resultOfCheck({ threshold, passed, value }) {
  const isOver = value !== null && !holds(value, threshold);
  return { threshold, passed, value, verdict: !passed ? 'failed' : isOver ? 'unclear' : 'passed' };
}

/**
 * @param {Variant[]} variants
 * @returns {import('../public.js').Summary['aborted']}
 */
function abortIn(variants) {
  const [found] = variants.flatMap(({ label, search, trials }) =>
    trials.flatMap(({ stored: { abort } }) =>
      abort && !search
        ? { expression: abort.threshold, variant: label, trial: abort.trial, atMs: abort.atMs }
        : [],
    ),
  );
  return found ?? null;
}
