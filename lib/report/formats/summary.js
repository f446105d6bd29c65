/** The summary that programs read. public.d.ts promises its fields. */
import { wordsOf } from '../../analysis/judge/blame.js';
import { formatCount } from '../../base/format.js';
import { FORMAT_VERSION } from '../../record/format.js';
import { commandOf } from '../document/sections.js';
import { explainError } from '../text/hints.js';
import { describeProblem } from '../text/problems.js';
import { joinSentences, textOf } from '../text/sentences.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */

/**
 * @param {Analysis} analysis
 * @param {import('../text/index.js').Text} text
 * @returns {import('../../public.js').Summary}
 */
export function buildSummary(analysis, { verdict, findings, next, warnings }) {
  const { action, variants, searches, isDiagnosis } = analysis;
  const capacities = (analysis.isForecast ? [] : searches).map(
    ({ variant, clients, limitedBy, heldMs, costs }) => ({
      variant: variant.label,
      clients,
      limitedBy,
      heldMs,
      joinsPerSecond: costs?.joinsPerSecond ?? null,
      cpuMsPerJoin: costs?.cpuMsPerJoin ?? null,
      bytesPerClient: costs?.bytesPerClient ?? null,
    }),
  );
  const advice = findings.find(({ id }) => id === 'recommendation');
  const best = analysis.recommendation?.best?.variant;
  return {
    formatVersion: FORMAT_VERSION,
    status: analysis.status,
    verdict: { passed: analysis.outcome === 'passed', text: verdict.text },
    problems: analysis.problems.map(summariseProblem),
    next: { id: action.id, text: next, args: action.args },
    experiments: searches
      .flatMap(({ experiments }) => experiments)
      .map(({ id, question, answer, isYes, trials }) => ({
        id,
        question,
        answer: answer(),
        isYes,
        trials: trials.map(({ stored }) => stored.trial),
      })),
    aborted: analysis.aborted,
    command: commandOf(analysis),
    trials: analysis.trials.map(summariseTrial),
    comparisons: analysis.comparisons,
    trend: analysis.trend && {
      changes: analysis.trend.changes.map(({ metric, variant, mendedAt, ...change }) => ({
        metric: metric.name,
        run: variant.run.folder,
        variant: variant.label,
        ...change,
        mendedAt: mendedAt?.run.folder ?? null,
      })),
    },
    // `diagnose` names a tweak or nothing, where a comparison may say to keep the baseline.
    recommendation: advice
      ? { variant: (isDiagnosis && best === variants[0] ? null : best?.label) ?? null, text: textOf(advice) }
      : null,
    thresholds: analysis.thresholds.map(
      ({ threshold: { expression }, variant, passed, verdict, value, baseline }) => ({
        expression,
        variant,
        passed,
        verdict,
        value,
        baseline,
      }),
    ),
    capacity: capacities[0] ?? null,
    capacities,
    forecast: analysis.forecast?.model?.figures ?? null,
    findings: findings.map(textOf),
    warnings,
  };
}

/**
 * @param {Analysis['problems'][number]} problem
 * @returns {import('../../public.js').Problem}
 */
function summariseProblem(problem) {
  const { id, cause, step, severity, variant, trial } = problem;
  const { headline, observed, why } = describeProblem(problem);
  return {
    id,
    severity: step ? 'limit' : severity,
    variant: variant.label,
    trial: trial.stored.trial,
    text: textOf({
      headline: step ? `at ${formatCount(step.clients, 'client')}, ${headline}` : headline,
      detail: joinSentences(observed, !cause && why),
    }),
    cause: cause && {
      id: cause.id,
      side: cause.side,
      evidence: wordsOf(cause).evidence,
    },
  };
}

/**
 * @param {Analysis['trials'][number]} trial
 * @returns {import('../../public.js').TrialSummary}
 */
function summariseTrial(trial) {
  const { stored, header, figures, variant, leak, diagnosis, isTesterLimited } = trial;
  const { growth: _, ...retention } = figures.retention ?? {};
  return {
    ...{
      trial: stored.trial,
      variant,
      role: stored.role ?? null,
      failure: stored.end?.failure?.message ?? null,
      target: stored.target,
      reading: header.conditions.reading ?? 'prompt',
    },
    ...figures,
    retention: figures.retention &&
      leak && {
        .../** @type {NonNullable<typeof figures.retention>} */ (retention),
        ...leak,
        suspected: leak.verdict === 'unclear' ? null : leak.verdict === 'leak',
      },
    diagnosis,
    log: stored.log ?? null,
    generator: { ...figures.generator, limited: isTesterLimited },
    errors: trial.errors.map((problem) => {
      const { side, hint } = explainError(problem, trial);
      return { ...problem.error, side, hint };
    }),
  };
}
