/** The findings of a report, the worst first. They put the analysis into words, and no logic reads those. */
import { describeRecommendation, describeSearch } from './answers.js';
import { floodingEvent } from './events.js';
import { describeAbort } from './gates.js';
import { BACKGROUND, OUTCOMES } from './notes.js';
import { describeProblem } from './problems.js';
import { relayFindings } from './relaying.js';
import { joinSentences, note } from './sentences.js';
import { blameAcks, rankChannels, withheldVerdicts } from './sweeps.js';
import { trendFindings } from './trend.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('./sentences.js').Finding} Finding */

const SEVERITIES = ['failure', 'answer', 'warning', 'note'];
/** What more variants than this have in common is spelt out once. */
const MOST_TOLD_APART = 3;

/**
 * @param {Analysis} analysis
 * @param {Finding[]} diagnosis the findings of `diagnose` and of a forecast, which speak for the first variant
 * @returns {Finding[]}
 */
export function findingsOf(analysis, diagnosis) {
  const { status, aborted, recommendation, axis, isDiagnosis, problems, trend } = analysis;
  const variants = analysis.variants.filter(({ trial }) => trial);
  /** @type {(variant: Variant) => (finding: Finding) => Finding} */
  const named =
    ({ label }) =>
    (finding) =>
      analysis.variants.length > 1 ? { ...finding, variant: label } : finding;
  /** @type {(chosen: Variant[], rules: import('./notes.js').Rule[]) => Finding[]} */
  const apply = (chosen, rules) =>
    chosen.flatMap((variant) => rules.flatMap((rule) => rule(variant)).map(named(variant)));

  // A forecast's own ceiling is no news.
  const isTold = isDiagnosis || (analysis.isForecast && !analysis.searches[0].limit);
  const searches = analysis.searches.slice(Number(isTold)).map(({ variant }) => {
    const { headline, cost, observed, why, advice } = describeSearch(variant);
    const problem = problems.find((each) => each.step && each.variant === variant);
    return named(variant)({
      id: 'capacity',
      severity: isDiagnosis ? 'note' : 'answer',
      headline,
      detail: joinSentences(observed, why, cost),
      advice: problem && advice,
      problem,
    });
  });
  const advice = recommendation && !isDiagnosis && describeRecommendation(recommendation, axis === 'tweak');
  const abort = aborted && describeAbort(aborted, variants[0].run.header);
  const [main] = (trend ? variants.filter(({ run }) => run === trend.runs.at(-1)) : variants).toSorted(
    (a, b) => Number(!b.baseline) - Number(!a.baseline) || b.params.connections - a.params.connections,
  );
  const described = (trend || variants.length > MOST_TOLD_APART ? [main] : variants).filter(
    (variant) => variant?.trial.figures.status === 'complete',
  );

  /** @type {(Finding | false | null)[]} */
  const all = [
    abort && {
      id: 'aborted',
      severity: 'failure',
      detail: `--abort-on-fail ended the run ${abort.when}. ${abort.reason}`,
    },
    status === 'interrupted' &&
      !aborted && {
        id: 'interrupted',
        severity: 'failure',
        detail: 'The run was interrupted; this is what had been measured.',
      },
    ...diagnosis,
    ...trendFindings(trend),
    ...(trend ? [] : searches),
    advice && { id: 'recommendation', severity: 'answer', headline: advice.headline, detail: advice.why },
    ...rankChannels(variants),
    ...withheldVerdicts({ variants, axis }),
    ...describeProblems(problems.filter(({ step }) => !step)).map((finding) =>
      finding.problem.changes ? finding : named(finding.problem.variant)(finding),
    ),
    ...apply(described, OUTCOMES),
    ...apply(main ? [main] : [], [...BACKGROUND, floodingEvent]),
    ...relayFindings(variants),
    ...apply(variants, [(variant) => note('acks', blameAcks(variant, variants))]),
  ];
  return all
    .flatMap((finding) => finding || [])
    .sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/** @param {Analysis['problems']} problems a cause that several of them share is told with the first */
function describeProblems(problems) {
  return problems.flatMap((problem, at) => {
    const { id, severity, cause, variant, timer } = problem;
    const sharing = problems.filter(
      (other) =>
        other.id === id &&
        other.timer === timer &&
        other.threshold?.expression === problem.threshold?.expression &&
        other.severity === severity &&
        other.cause?.id === cause?.id &&
        !other.gate &&
        !other.changes,
    );
    const isCommon = sharing.length > MOST_TOLD_APART && id !== 'stopped';
    if (isCommon && sharing[0] !== problem) return [];
    const { headline, observed, why, advice } = describeProblem(problem);
    const isTold =
      cause &&
      problems.slice(0, at).some((other) => other.variant === variant && other.cause?.id === cause.id);
    const others =
      isCommon &&
      `Likewise ${sharing
        .slice(1)
        .map((other) => other.variant.label)
        .join(', ')}.`;
    return {
      id,
      severity,
      problem,
      headline,
      detail: joinSentences(observed, isTold ? 'It has the same cause.' : why, others),
      advice: isTold ? '' : advice,
    };
  });
}
