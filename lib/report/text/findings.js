/** The findings that a report opens with, the worst first. They put the judgement into words, and no logic reads those. */
import { breachOf } from '../../analysis/judge/problems.js';
import { judge } from '../../analysis/judge/thresholds.js';
import { typicalTrial } from '../../analysis/compare/variants.js';
import { describeRecommendation, describeSearch } from './answers.js';
import { describeBreach, joinSentences, toSentence } from './problems.js';
import { diagnoseFindings } from './diagnose.js';
import { describeAbort, describeRelative } from './gates.js';
import { BACKGROUND, OUTCOMES } from './notes.js';
import { relayFindings } from './relaying.js';
import { blameAcks, rankChannels, withheldVerdicts } from './sweeps.js';
import { WARNINGS } from '../../analysis/findings/warnings.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/**
 * @typedef {object} Finding
 * @property {string} id
 * @property {'failure' | 'answer' | 'warning' | 'note'} severity an answer is a capacity, a recommendation or a ranking
 * @property {string} text
 * @property {string} [headline] one clause, for the verdict
 * @property {string} [cause] the id of the cause that the text explains
 * @property {boolean} [isOnlyCause] it has nothing else to say, so it is dropped if another finding gave that cause
 */
/** @typedef {(variant: Variant, sweep: { areTweaksCompared: boolean }) => Finding[]} Rule */
/** @typedef {import('../../analysis/judge/thresholds.js').Result} ThresholdResult */

const SEVERITIES = ['failure', 'answer', 'warning', 'note'];
/** What more variants than this have in common is spelt out once. */
const MOST_TOLD_APART = 3;

/**
 * @param {object} judged
 * @param {{ variants: Variant[], axis: string | null }} judged.sweep
 * @param {import('../../public.js').Status} judged.status
 * @param {ThresholdResult[]} judged.thresholds
 * @param {import('../../analysis/compare/recommendation.js').Recommendation | null} judged.recommendation
 * @param {import('../../public.js').Summary['aborted']} judged.aborted
 * @returns {Finding[]}
 */
export function findingsOf({ sweep, status, thresholds, recommendation, aborted }) {
  const variants = sweep.variants.filter(({ trials }) => trials.length > 0);
  const context = { areTweaksCompared: new Set(variants.map(({ params }) => params.tweak)).size > 1 };
  /** @type {(variant: Variant, finding: Finding) => Finding} */
  const named = ({ label }, finding) =>
    sweep.variants.length === 1
      ? finding
      : {
          ...finding,
          text: `${label}: ${finding.text}`,
          headline: finding.headline && `under ${label}, ${finding.headline}`,
        };
  /** @type {(chosen: Variant[], rules: Rule[]) => Finding[]} */
  const apply = (chosen, rules) =>
    chosen.flatMap((variant) =>
      rules.flatMap((rule) => rule(variant, context)).map((finding) => named(variant, finding)),
    );

  const isDiagnosis = sweep.variants[0]?.run.header.command === 'diagnose' && sweep.axis !== 'run';
  const searches = sweep.variants.slice(isDiagnosis ? 1 : 0).flatMap((variant) => {
    if (!variant.search) return [];
    const { headline, why } = describeSearch(variant.search, variant.run.header);
    return named(variant, {
      id: 'capacity',
      severity: isDiagnosis ? 'note' : 'answer',
      headline,
      text: joinSentences(`${headline}.`, why),
    });
  });
  const advice =
    recommendation && !isDiagnosis && describeRecommendation(recommendation, sweep.axis === 'tweak');
  const problems = condense(
    variants.map((variant) => ({ variant, findings: problemsOf(variant, thresholds, context) })),
    named,
  );
  const [main] = variants.toSorted(
    (a, b) => Number(!b.baseline) - Number(!a.baseline) || b.params.connections - a.params.connections,
  );
  const described = (variants.length > MOST_TOLD_APART ? [main] : variants).filter(
    (variant) => typicalTrial(variant).summary.status === 'complete',
  );

  /** @type {Finding[]} */
  const all = [
    ...(aborted ? [describeAbort(aborted, sweep.variants)] : []),
    ...(status === 'interrupted' && !aborted
      ? [
          /** @type {Finding} */ ({
            id: 'interrupted',
            severity: 'failure',
            text: 'The run was interrupted; this is what had been measured.',
          }),
        ]
      : []),
    ...(isDiagnosis ? diagnoseFindings(sweep.variants, recommendation) : []),
    ...searches,
    ...(advice
      ? [
          /** @type {Finding} */ ({
            id: 'recommendation',
            severity: 'answer',
            headline: advice.headline,
            text: joinSentences(`${advice.headline}.`, advice.why),
          }),
        ]
      : []),
    ...rankChannels(variants),
    ...withheldVerdicts({ variants, axis: sweep.axis }),
    // The three sentences of `diagnose` have given the cause, and from better evidence.
    ...problems.filter(({ id, cause }) => !(isDiagnosis && (id === 'diagnosis' || cause === 'busy'))),
    ...apply(described, OUTCOMES),
    ...apply(main ? [main] : [], BACKGROUND),
    ...relayFindings(variants),
    ...variants.flatMap((variant) => {
      const text = blameAcks(variant, variants);
      return text ? named(variant, { id: 'acks', severity: 'note', text }) : [];
    }),
  ];
  return all.sort((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

/**
 * What is wrong with one variant: each kind once, from the first trial that shows it.
 * @param {Variant} variant
 * @param {ThresholdResult[]} thresholds
 * @param {Parameters<Rule>[1]} context
 */
function problemsOf(variant, thresholds, context) {
  /** @type {(breach: import('../../analysis/judge/problems.js').Breach, trial: Variant['trials'][number], severity: Finding['severity']) => Finding} */
  const toFinding = (breach, trial, severity) => {
    const { headline, why } = describeBreach(breach, trial);
    const lead = breach.kind === 'threshold' ? `The threshold ${headline}.` : toSentence(headline);
    return {
      id: breach.kind === 'threshold' ? `threshold:${breach.threshold.expression}` : breach.kind,
      severity,
      headline,
      cause: breach.cause?.id,
      text: joinSentences(
        breach.kind !== 'stopped' &&
          (breach.kind === 'threshold' && breach.value === null ? toSentence(headline) : lead),
        why,
      ),
    };
  };
  // A search's own sentence says what broke.
  const faults = (variant.search ? [] : variant.trials).flatMap((trial) => {
    const { breaches, excused } = trial.judgement;
    const isAftermath = (/** @type {{ kind: string }} */ { kind }) =>
      kind === 'errors' && trial.stored.end?.failure?.code === 'SERVER_DIED';
    return [
      ...breaches
        .filter((each) => each.kind !== 'threshold' && !isAftermath(each))
        .map((each) => toFinding(each, trial, 'failure')),
      ...excused.filter((each) => !isAftermath(each)).map((each) => toFinding(each, trial, 'warning')),
    ];
  });
  const broken = thresholds
    .filter((result) => result.variant === variant.label && variant.search?.clients !== 0)
    .flatMap((result) => {
      const { threshold, passed } = result;
      if ('factor' in threshold) return describeRelative(result);
      if (passed) return [];
      const value = variant.search ? judge(variant.trials, threshold).value : result.value;
      const trial =
        variant.trials.find((each) => judge([each], threshold).value === value) ?? variant.trials[0];
      return toFinding(breachOf(trial, threshold, value), trial, 'failure');
    });
  const all = [...faults, ...broken, ...WARNINGS.flatMap((rule) => rule(variant, context))];
  return all.filter((finding, at) =>
    all
      .slice(0, at)
      .every(
        ({ id, cause }) => id !== finding.id && !(finding.isOnlyCause && cause && cause === finding.cause),
      ),
  );
}

/**
 * @param {{ variant: Variant, findings: Finding[] }[]} problems
 * @param {(variant: Variant, finding: Finding) => Finding} named
 */
function condense(problems, named) {
  return problems.flatMap(({ variant, findings }) =>
    findings.flatMap((finding) => {
      const sharing = problems.filter((other) =>
        other.findings.some(
          ({ id, severity, cause }) =>
            id === finding.id && severity === finding.severity && cause === finding.cause,
        ),
      );
      if (sharing.length <= MOST_TOLD_APART || finding.id === 'stopped') return named(variant, finding);
      if (sharing[0].variant !== variant) return [];
      const others = sharing.slice(1).map((other) => other.variant.label);
      return named(variant, { ...finding, text: `${finding.text} Likewise ${others.join(', ')}.` });
    }),
  );
}
