/**
 * The one judgement of a trial, as data: what broke, on whose side, and on what evidence. The exit code, the
 * capacity, the recommendation and the findings all read it, so they cannot disagree.
 */
import { metricOf } from '../../record/metrics.js';
import { causeOfDelay, causeOfMissing } from './blame.js';
import { isAbortedBy, judge } from './thresholds.js';

/** @typedef {import('../measure/trial.js').TrialAnalysis} TrialAnalysis */
/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/** @typedef {import('./blame.js').Cause} Cause */
/**
 * @typedef {{ cause: Cause | null } & (
 *   | { kind: 'stopped' | 'errors', error: import('../../public.js').TrialSummary['errors'][number] }
 *   | { kind: 'frozen', stillMs: number }
 *   | { kind: 'loss' | 'backlog' | 'rosters' }
 *   | { kind: 'threshold', threshold: Threshold, value: number | null }
 * )} Breach
 */
/**
 * @typedef {object} Judgement
 * @property {Breach[]} breaches what fails the trial, the gravest first
 * @property {Breach[]} excused what would, had the user not asked for it or set a threshold that decides instead
 */

/** A server is frozen if it stands still this long doing nothing, or much longer working through a backlog. */
const FROZEN_MS = { idle: 3000, working: 10_000 };
const WORKING_CORES = 0.2;
/** The figure on which a threshold takes over the judging of each kind of fault. */
const DECIDED_BY = {
  errors: 'errorRate',
  loss: 'messages.lossRate',
  rosters: 'rosters.wrong',
  frozen: 'server.loopDelayMs.max',
};

/**
 * @param {TrialAnalysis} trial
 * @param {Threshold[]} thresholds
 * @returns {Judgement}
 */
export function judgeTrial(trial, thresholds) {
  const decided = thresholds.map(({ path }) => path?.join('.'));
  const { givenUp } = trial.stored;
  const { clients, messages, rosters } = trial.summary;
  /** @param {Breach} fault */
  const isExcused = ({ kind }) =>
    decided.includes(DECIDED_BY[/** @type {keyof DECIDED_BY} */ (kind)] ?? 'nothing') ||
    (kind === 'rosters' && (givenUp.includes('rosters') || rosters?.wrong === trial.racedRosters)) ||
    (kind === 'loss' && givenUp.includes('messages')) ||
    // What was sent to a client that dropped is part of that one fault.
    (kind === 'loss' &&
      Number(messages?.lossRate) <= (clients.dropped + clients.failed - trial.failedJoins) / clients.joined);

  const faults = faultsOf(trial);
  // Of a trial that was cut short, the other thresholds saw only a part.
  const judged = thresholds.filter(
    (threshold) =>
      !trial.stored.abort || trial.summary.status === 'complete' || isAbortedBy(trial, threshold),
  );
  const broken = judged.flatMap((threshold) => {
    const { passed, value } = judge([trial], threshold);
    return passed ? [] : [breachOf(trial, threshold, value)];
  });
  return {
    breaches: [...faults.filter((fault) => !isExcused(fault)), ...broken],
    excused: faults.filter(isExcused),
  };
}

/**
 * @param {TrialAnalysis} trial
 * @returns {Breach[]}
 */
function faultsOf({ stored, summary, errors, strain }) {
  const { messages, rosters, status } = summary;
  const { failure } = stored.end ?? {};
  const ending = errors.find(({ error }) => error.stage === failure?.stage && error.code === failure.code);
  const commonest = errors.find((each) => each !== ending);
  const stillMs = longestFreeze(stored);
  const missing = messages?.lost || rosters?.wrong ? causeOfMissing(stored, messages) : null;
  /** @type {(Breach | false | undefined | null | 0)[]} */
  const faults = [
    ending && { kind: 'stopped', ...ending },
    !ending && stillMs && { kind: 'frozen', stillMs, cause: null },
    summary.errorRate && commonest && { kind: 'errors', ...commonest },
    status === 'complete' && messages?.queued && { kind: 'backlog', cause: causeOfDelay(stored, strain.act) },
    messages?.lost && { kind: 'loss', cause: missing },
    rosters?.wrong && { kind: 'rosters', cause: missing },
  ];
  return faults.flatMap((fault) => fault || []);
}

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @returns {number} 0 when the server never froze
 */
function longestFreeze({ samples, phases, end }) {
  // While we were suspended ourselves, the server's silence says nothing.
  if (end?.suspendedMs) return 0;
  let longestMs = 0;
  for (const { atMs, loopDelayMs, cpuSeconds } of samples) {
    if (!loopDelayMs || loopDelayMs < Math.max(FROZEN_MS.idle, longestMs) || atMs > (phases.end ?? Infinity))
      continue;
    const before = samples.findLast((each) => each.atMs <= atMs - loopDelayMs) ?? samples[0];
    const cores = (1000 * (Number(cpuSeconds) - Number(before.cpuSeconds))) / loopDelayMs;
    if (cores < WORKING_CORES || loopDelayMs >= FROZEN_MS.working) longestMs = loopDelayMs;
  }
  return longestMs;
}

/**
 * @param {TrialAnalysis} trial
 * @param {Threshold} threshold
 * @param {number | null} value
 * @returns {Breach}
 */
export function breachOf(trial, threshold, value) {
  return {
    kind: 'threshold',
    threshold,
    value,
    cause: value === null ? null : causeOfBreaking(trial, threshold),
  };
}

/**
 * @param {TrialAnalysis} trial
 * @param {Threshold} threshold
 */
function causeOfBreaking(trial, { timer, unit, operator, limit, path }) {
  if (timer && unit === 'ms' && operator.startsWith('<')) return causeOfSlowness(trial, timer, limit);
  const figure = path?.join('.');
  if (figure === DECIDED_BY.errors) return trial.errors[0]?.cause ?? null;
  if (figure === DECIDED_BY.loss || figure === DECIDED_BY.rosters)
    return causeOfMissing(trial.stored, trial.summary.messages);
  return null;
}

/**
 * @param {TrialAnalysis} trial
 * @param {string} timer
 * @param {number} limitMs
 * @returns {Cause | null}
 */
export function causeOfSlowness(trial, timer, limitMs) {
  const linkMs = linkShareOf(trial, timer);
  if (linkMs >= limitMs) return { id: 'link', side: 'link', linkMs, limitMs };
  const isOfJoins = trial.joinTimers.has(timer) && !trial.hasRejoins;
  return causeOfDelay(trial.stored, isOfJoins ? trial.strain.join : trial.strain.act);
}

/**
 * The least of a timer that is the impaired link's doing: a join takes several round trips, and anything else one.
 * @param {TrialAnalysis} trial
 * @param {string} timer
 */
export function linkShareOf({ stored, header, timers }, timer) {
  const isJoin = metricOf(header.metrics, 'timer', timer).role === 'join';
  const linkMs = 2 * (stored.params.latencyMs ?? 0) * (isJoin ? header.protocol.joinRoundTrips : 1);
  // A scenario's own timer may never cross the link.
  return Math.min(linkMs, timers.get(timer)?.percentile(50) ?? 0);
}

/**
 * The breach for which --abort-on-fail ended a trial, or the run after it.
 * @param {import('../compare/variants.js').JudgedTrial} trial
 */
export function abortOf(trial) {
  return trial.judgement.breaches
    .filter((breach) => breach.kind === 'threshold')
    .find(({ threshold }) => isAbortedBy(trial, threshold));
}

/**
 * A threshold's result for a variant. In a run that was aborted, one that no trial broke is left open.
 * @param {import('../compare/variants.js').Variant} variant
 * @param {Threshold} threshold
 * @param {boolean} isAborted
 * @returns {Pick<import('./thresholds.js').Result, 'passed' | 'verdict' | 'value'>}
 */
export function judgeVariant({ trials }, threshold, isAborted) {
  const { passed, value } = judge(trials, threshold);
  if (!isAborted) return { passed, verdict: passed ? 'passed' : 'failed', value };
  const finished = trials.filter(
    (trial) => trial.summary.status === 'complete' || isAbortedBy(trial, threshold),
  );
  const known = finished.length > 0 ? judge(finished, threshold) : null;
  return known && !known.passed
    ? { ...known, verdict: 'failed' }
    : { passed: true, verdict: 'unclear', value };
}

/**
 * What a whole run comes to, as a gate.
 * @param {import('../../public.js').Status} status
 * @param {import('../compare/variants.js').Variant[]} variants
 * @param {{ passed: boolean }[]} thresholds
 * @returns {'passed' | 'failed' | 'thresholdFailed' | 'interrupted'}
 */
export function outcomeOf(status, variants, thresholds) {
  if (variants.some(({ search, trials }) => !search && trials.some(({ stored }) => stored.abort)))
    return 'thresholdFailed';
  if (status !== 'complete') return status;
  if (thresholds.some(({ passed }) => !passed) || variants.some(({ search }) => search?.clients === 0))
    return 'thresholdFailed';
  // A search breaks the server on purpose, and is judged by its answer.
  const isBroken = variants.some(
    ({ search, trials }) => !search && trials.some(({ judgement }) => judgement.breaches.length > 0),
  );
  return isBroken ? 'failed' : 'passed';
}
