/** From stored runs to everything that reports say. It reads nothing but the record. */
import { commandLine } from '../base/format.js';
import { parseThreshold } from '../plan/thresholds.js';
import { FORMAT_VERSION } from '../record/format.js';
import { warningsOf } from './caveats.js';
import { compareVariants, metricsFor } from './comparison.js';
import { findingsOf } from './findings/index.js';
import { verdictOf } from './findings/verdict.js';
import { outcomeOf } from './judgement.js';
import { recommend, recommendByCapacity } from './recommendation.js';
import { judge } from './thresholds.js';
import { groupVariants } from './variants.js';

/** @typedef {import('../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {ReturnType<typeof analyse>} Analysis */

/**
 * @param {StoredRun[]} runs one, or several with the baseline first
 * @param {string[]} [expressions] thresholds in place of those stored
 */
export function analyse(runs, expressions = []) {
  const [{ header }] = runs;
  const declared = {
    timers: runs.flatMap((run) => run.header.scenario.timers),
    counters: runs.flatMap((run) => run.header.scenario.counters),
  };
  const parse = (/** @type {string[]} */ list) =>
    list.map((expression) => parseThreshold(expression, declared));
  const given = parse(expressions);
  const gates = given.length > 0 || runs.length > 1 ? given : parse(header.thresholds);
  // A search is always judged by the thresholds that steered it.
  const sweep = groupVariants(runs, (run) =>
    given.length > 0 && !run.header.ceiling ? given : parse(run.header.thresholds),
  );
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
  const recommendation =
    searches.length > 0 ? recommendByCapacity(variants) : recommend(sweep, metrics, comparisons, gates);
  const thresholds = variants.flatMap(({ label: variant, search, trials: own }) =>
    search?.answer && gates !== given
      ? search.answer.checks.map(({ threshold, passed, value }) => ({ threshold, variant, passed, value }))
      : gates.map((threshold) => ({ threshold, variant, ...judge(own, threshold) })),
  );
  const status = runs.find((run) => run.status !== 'complete')?.status ?? 'complete';
  const outcome = outcomeOf(status, variants, thresholds);
  const findings = findingsOf({ sweep, status, thresholds, recommendation });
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
    verdict: verdictOf(outcome, findings, variants, thresholds.length),
    command: commandLine(
      runs.length > 1
        ? ['compare', ...runs.map((run) => run.folder)]
        : [...(header.command === 'run' ? [] : [header.command]), ...header.flags],
    ),
    trials: trials.map((trial) => trial.summary),
    comparisons,
    recommendation: advice ? { variant: chosen?.label ?? null, text: advice.text } : null,
    thresholds: thresholds.map(({ threshold: { expression }, variant, passed, value }) => ({
      expression,
      variant,
      passed,
      value,
    })),
    capacity: capacities[0] ?? null,
    capacities,
    findings: findings.map(({ text }) => text),
    warnings: warningsOf(runs, trials),
  };
  return { summary, outcome, findings, runs, variants, trials, metrics, thresholds, searches };
}
