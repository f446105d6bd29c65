/** From stored runs to everything that reports say. It reads nothing but the record. */
import { commandLine } from '../base/format.js';
import { refuseIdleGates } from '../plan/conflicts.js';
import { parseThresholds } from '../plan/thresholds.js';
import { FORMAT_VERSION } from '../record/format.js';
import { takeBaseline } from './compare/baseline.js';
import { warningsOf } from '../report/text/caveats.js';
import { compareVariants, metricsFor } from './compare/comparison.js';
import { findingsOf } from '../report/text/findings.js';
import { verdictOf } from '../report/text/verdict.js';
import { judgeVariant, outcomeOf } from './judge/problems.js';
import { recommend, recommendByCapacity } from './compare/recommendation.js';
import { judgeRelative } from './compare/relative.js';
import { holds } from './judge/thresholds.js';
import { groupVariants } from './compare/variants.js';

/** @typedef {import('../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {ReturnType<typeof analyse>} Analysis */

/** A run that ended early lacks the repeats that a relative threshold needs. */
const LEFT_OPEN = /** @type {const} */ ({ passed: true, verdict: 'unclear', baseline: null });

/**
 * @param {StoredRun[]} runs one, or several with the baseline first
 * @param {string[]} [expressions] thresholds in place of those stored
 * @param {StoredRun | null} [against] the baseline of relative thresholds, in place of the stored one or the first run
 */
export function analyse(runs, expressions = [], against = null) {
  const [{ header }] = runs;
  const declared = {
    timers: runs.flatMap((run) => run.header.scenario.timers),
    counters: runs.flatMap((run) => run.header.scenario.counters),
  };
  const parse = (/** @type {string[]} */ list) => parseThresholds(list, declared);
  const isAfresh = expressions.length > 0;
  // The threshold that cut a run short stays with it, whatever else it is judged by.
  const abortsOf = (/** @type {StoredRun} */ run) =>
    run.header.ceiling ? [] : run.trials.flatMap(({ abort }) => abort?.threshold ?? []);
  const ownOf = (/** @type {StoredRun} */ run) =>
    // A search is always judged by the thresholds that steered it.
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
  const trials = runs.flatMap((run) =>
    variants
      .filter((variant) => variant.run === run)
      .flatMap(({ tried }) => tried)
      .sort((a, b) => a.stored.trial - b.stored.trial),
  );

  const metrics = searches.length > 0 ? [] : metricsFor(variants);
  const comparisons = compareVariants(sweep, metrics);
  const aborted = abortIn(variants);
  const baselineRun = against ?? (runs.length > 1 && gates.relative.length > 0 ? runs[0] : null);
  const baseline = baselineRun ? takeBaseline(baselineRun, gates.relative) : header.baseline;
  const relative = judgeRelative(
    variants.filter(({ run }) => run !== baselineRun),
    gates.relative,
    baseline,
  );
  /** @type {import('./judge/thresholds.js').Result[]} */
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
  const unfit = relative.filter(({ passed }) => !passed).map(({ variant }) => variant);
  const recommendation = aborted
    ? null
    : searches.length > 0
      ? recommendByCapacity(variants)
      : recommend(sweep, metrics, comparisons, gates.absolute, unfit);
  const status = runs.find((run) => run.status !== 'complete')?.status ?? 'complete';
  const outcome = outcomeOf(status, variants, thresholds);
  const findings = findingsOf({ sweep, status, thresholds, recommendation, aborted });
  const capacities = searches.map(({ variant, clients, limitedBy }) => ({
    variant: variant.label,
    clients,
    limitedBy,
  }));
  const advice = findings.find(({ id }) => id === 'recommendation');
  const best = recommendation?.best?.variant;
  // `diagnose` names a tweak or nothing, where a comparison may say to keep the baseline.
  const chosen = header.command === 'diagnose' && best === variants[0] ? null : best;

  /** @type {import('../public.js').Summary} */
  const summary = {
    formatVersion: FORMAT_VERSION,
    status,
    verdict: verdictOf(outcome, findings, variants, thresholds),
    aborted,
    command: commandLine(
      runs.length > 1
        ? ['compare', ...runs.map((run) => run.folder)]
        : [...(header.command === 'run' ? [] : [header.command]), ...header.flags],
    ),
    trials: trials.map((trial) => trial.summary),
    comparisons,
    recommendation: advice ? { variant: chosen?.label ?? null, text: advice.text } : null,
    thresholds: thresholds.map(
      ({ threshold: { expression }, variant, passed, verdict, value, baseline }) => ({
        ...{ expression, variant, passed, verdict, value, baseline },
      }),
    ),
    capacity: capacities[0] ?? null,
    capacities,
    findings: findings.map(({ text }) => text),
    warnings: warningsOf(
      runs,
      trials,
      gates.relative.length > 0 && baselineRun !== runs[0] ? baseline : null,
    ),
  };
  return {
    summary,
    outcome,
    findings,
    runs,
    variants,
    trials,
    metrics,
    thresholds,
    searches,
    recommendation,
  };
}

/**
 * A search lets a count pass whose few slow readings may be chance, even if they put the percentile over its limit.
 * @param {import('./search/repeats.js').Check} check
 * @returns {Pick<import('./judge/thresholds.js').Result, 'threshold' | 'passed' | 'value' | 'verdict'>}
 */
function resultOfCheck({ threshold, passed, value }) {
  const isOver = value !== null && !holds(value, threshold);
  return { threshold, passed, value, verdict: !passed ? 'failed' : isOver ? 'unclear' : 'passed' };
}

/**
 * @param {import('./compare/variants.js').Variant[]} variants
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
