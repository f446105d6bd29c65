/** The problems of a whole run, the gravest first, and what the run comes to as a gate. */
import { createProblem, isFailure, symptomOfMetric } from '../judge/problems.js';
import { judge } from '../judge/thresholds.js';
import { regressionsOf } from './comparison.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {import('../judge/thresholds.js').Result} Result */

/**
 * @typedef {import('../judge/problems.js').Problem & {
 *   variant: Variant,
 *   trial: Variant['trial'],
 *   step?: import('../search/steps.js').Step,
 *   gate?: Result,
 *   forecast?: import('../forecast/index.js').Forecast,
 *   regressions?: ReturnType<typeof regressionsOf>,
 *   changes?: import('./trend.js').Change[],
 * }} RunProblem one that ended a search has that `step`, and one against a baseline has its `gate` or
 *   `regressions`. In a trend, it has its `changes` too
 */

/** @param {RunProblem} problem */
const rankOf = (problem) =>
  problem.step ? 1 : isFailure(problem) ? 0 : problem.gate || problem.regressions ? 2 : 3;

/**
 * @param {{ variants: Variant[], axis: string | null, trend: import('./trend.js').Trend | null }} sweep
 * @param {Result[]} thresholds
 * @param {import('./comparison.js').ComparedMetric[]} metrics
 * @returns {RunProblem[]}
 */
export function problemsOfRun({ variants, axis, trend }, thresholds, metrics) {
  // A gate on the baseline has said how much worse is too much.
  const compared = trend || thresholds.some(({ baseline }) => baseline) ? [] : metrics;
  return variants
    .filter(({ trial }) => trial)
    .flatMap((variant) => {
      const results = thresholds.filter((result) => result.variant === variant.label);
      return [
        ...(variant.search ? ofSearch(variant, results) : ofTrials(variant)),
        ...ofGates(variant, results),
        ...ofRegressions(variant, axis, compared),
      ];
    })
    .concat(ofTrend(trend?.changes ?? []))
    .sort((a, b) => rankOf(a) - rankOf(b));
}

/**
 * @param {import('./trend.js').Change[]} all
 * @returns {RunProblem[]} one for each run at which something got worse, and stayed so
 */
function ofTrend(all) {
  const standing = all.filter(({ mendedAt }) => !mendedAt);
  return [...new Set(standing.map(({ variant }) => variant))].map((variant) => {
    const changes = standing.filter((change) => change.variant === variant);
    const trial = variant.trial ?? variant.tried[0];
    const regressions = changes.map(({ metric, before, after, isSure }) => ({
      metric,
      ratio: after / before,
      isRepeated: isSure,
    }));
    const problem = createProblem('regression', 'warning', symptomOfMetric(changes[0].metric, trial), trial);
    return { ...problem, cause: null, variant, trial, regressions, changes };
  });
}

/**
 * Each problem once: a broken threshold from its worst trial, and anything else from the first that shows it.
 * @param {Variant} variant
 * @returns {RunProblem[]}
 */
function ofTrials(variant) {
  const keyOf = (/** @type {RunProblem} */ { id, timer, threshold }) =>
    threshold?.expression ?? `${id} ${timer}`;
  return [...new Set([variant.trial, ...variant.trials])]
    .flatMap((trial) => trial.problems.map((problem) => ({ ...problem, variant, trial })))
    .filter(
      ({ threshold, value }) =>
        !threshold ||
        value ===
          judge(
            variant.trials.filter((each) =>
              each.problems.some((other) => other.threshold?.expression === threshold.expression),
            ),
            threshold,
          ).value,
    )
    .filter((problem, at, all) => at === all.findIndex((other) => keyOf(other) === keyOf(problem)));
}

/**
 * A search breaks the server on purpose. Its problems are what ended it, and what is amiss at its answer.
 * @param {Variant} variant
 * @param {Result[]} results
 * @returns {RunProblem[]}
 */
function ofSearch(variant, results) {
  const { limit, clients, besides, isFatal } = /** @type {NonNullable<Variant['search']>} */ (variant.search);
  const { trial } = variant;
  const afresh = results.flatMap(({ threshold, passed, value }) =>
    !passed && clients > 0 && 'limit' in threshold
      ? {
          ...createProblem(
            value === null ? 'no-data' : 'threshold',
            'failure',
            { ...symptomOfMetric(threshold, trial), threshold, value },
            trial,
          ),
          variant,
          trial,
        }
      : [],
  );
  return [
    ...afresh,
    ...(limit?.problem
      ? [{ ...limit.problem, variant, trial: limit.trial, step: isFatal ? undefined : limit }]
      : []),
    ...besides.map((each) => ({ ...each.problem, variant, trial: each.trial })),
    ...ofTrials(variant).filter(
      (problem) =>
        clients > 0 &&
        !isFailure(problem) &&
        problem.kind !== 'delay' &&
        problem.id !== 'climbing' &&
        !besides.some((each) => each.problem.id === problem.id),
    ),
  ];
}

/** @type {(variant: Variant, results: Result[]) => RunProblem[]} */
function ofGates(variant, results) {
  const { trial } = variant;
  return results.flatMap((gate) => {
    const { threshold, verdict, baseline, passed, value } = gate;
    if (!('factor' in threshold) || verdict === 'passed' || (passed && !baseline)) return [];
    const id = !baseline ? 'no-data' : passed ? 'unsettled' : 'regression';
    const symptom = {
      ...symptomOfMetric(threshold, trial),
      value,
      ...(id !== 'regression' && { kind: /** @type {const} */ ('other') }),
    };
    return { ...createProblem(id, passed ? 'warning' : 'failure', symptom, trial), variant, trial, gate };
  });
}

/** @type {(variant: Variant, axis: string | null, metrics: import('./comparison.js').ComparedMetric[]) => RunProblem[]} */
function ofRegressions(variant, axis, metrics) {
  const { trial } = variant;
  const regressions = regressionsOf(variant, axis, metrics);
  if (regressions.length === 0) return [];
  return [
    {
      ...createProblem('regression', 'warning', symptomOfMetric(regressions[0].metric, trial), trial),
      variant,
      trial,
      regressions,
    },
  ];
}

/** @type {(forecast: import('../forecast/index.js').Forecast, variant: Variant) => RunProblem} one that was withheld */
export function problemOfRefusal(forecast, variant) {
  const { trial } = variant;
  const problem = createProblem(
    'no-forecast',
    'warning',
    { kind: 'other', period: trial.periods.act },
    trial,
  );
  return { ...problem, variant, trial, forecast };
}

/**
 * @param {import('../../public.js').Status} status
 * @param {Variant[]} variants
 * @param {Result[]} thresholds
 * @param {RunProblem[]} problems
 * @returns {'passed' | 'failed' | 'thresholdFailed' | 'interrupted'}
 */
export function outcomeOf(status, variants, thresholds, problems) {
  if (variants.some(({ search, trials }) => !search && trials.some(({ stored }) => stored.abort)))
    return 'thresholdFailed';
  if (status !== 'complete') return status;
  if (
    thresholds.some(({ passed }) => !passed) ||
    variants.some(({ search }) => search?.clients === 0 && !search.isFatal)
  )
    return 'thresholdFailed';
  return problems.some((problem) => isFailure(problem) && !problem.step) ? 'failed' : 'passed';
}
