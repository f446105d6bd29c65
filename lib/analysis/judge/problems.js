/** What a problem is, and how thresholds turn figures into problems. */
import { blame } from './blame.js';
import { isAbortedBy, judge } from './thresholds.js';

/** @typedef {import('./trial.js').ObservedTrial} ObservedTrial */
/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */

/**
 * @typedef {object} Symptom what was observed, and all that a cause is told about it
 * @property {'delay' | 'cost' | 'error' | 'missing' | 'growth' | 'other'} kind
 * @property {import('../measure/utilisation.js').Period} period
 * @property {number | null} [value]
 * @property {number} [limit]
 * @property {string} [timer]
 * @property {import('../measure/errors.js').CountedError} [error]
 * @property {Threshold} [threshold] the one that it broke
 * @property {import('./climbing.js').Climb} [climb]
 * @property {import('./onset.js').Onset} [onset] under stages, where it began
 */

/**
 * @typedef {Symptom & {
 *   id: string,
 *   severity: 'failure' | 'warning',
 *   isExcused: boolean,
 *   cause: import('./blame.js').Cause | null,
 * }} Problem one that is excused would be a failure, had the user not asked for it or allowed it by a threshold
 */

/** @typedef {{ id: string, changes?: import('../../plan/next-command.js').Changes }} Remedy */

/** @type {Record<string, string[]>} a threshold on one of these figures takes over the judging of those faults */
const DECIDES = {
  errorRate: ['refused', 'dropped', 'timeouts', 'errors', 'not-back'],
  'messages.lossRate': ['lost'],
  'rosters.wrong': ['rosters'],
  'server.loopDelayMs.max': ['frozen'],
};

/** @type {(threshold: Threshold, problem: Problem) => boolean} */
const decides = ({ path = [] }, { id }) => Boolean(DECIDES[path.join('.')]?.includes(id));

/** @param {Problem} problem */
export const isFailure = ({ severity }) => severity === 'failure';

/** @param {Problem} problem it fails the trial with no threshold to say so */
export const isFault = (problem) => isFailure(problem) && !problem.threshold;

/**
 * @param {string} id
 * @param {Problem['severity']} severity
 * @param {Symptom} symptom
 * @param {ObservedTrial} trial
 * @returns {Problem}
 */
export const createProblem = (id, severity, symptom, trial) => ({
  ...{ id, severity, isExcused: false, ...symptom },
  cause: blame(symptom, trial),
});

/** @type {(problem: Problem) => Problem} */
export const excuse = (problem) => ({ ...problem, severity: 'warning', isExcused: true });

/** @type {(trial: ObservedTrial, timer: string) => Symptom['period']} */
export const periodOfTimer = ({ joinTimers, hasRejoins, periods }, timer) =>
  joinTimers.has(timer) && !hasRejoins ? periods.join : periods.act;

/**
 * What kind of problem too much of a metric is.
 * @param {import('../../plan/thresholds.js').Metric} metric
 * @param {ObservedTrial} trial
 * @returns {Symptom}
 */
export function symptomOfMetric({ timer, unit, path = [] }, trial) {
  if (timer && unit === 'ms') return { kind: 'delay', timer, period: periodOfTimer(trial, timer) };
  const period = trial.periods[trial.stored.phases.act === undefined ? 'join' : 'act'];
  const [subject, figure] = path;
  if (subject === 'restart' && figure !== 'downMs' && trial.storm)
    return { kind: 'delay', period: trial.storm };
  if (subject === 'messages' && ['late', 'queued'].includes(figure)) return { kind: 'delay', period };
  if (subject !== 'server' && subject !== 'retention') return { kind: 'other', period };
  return { kind: unit === 'bytes' ? 'growth' : 'cost', period };
}

/**
 * A broken threshold and the fault that broke it are one problem.
 * @param {Threshold} threshold
 * @param {number | null} value
 * @param {ObservedTrial} trial
 * @param {Problem[]} faults
 * @returns {Problem}
 */
export function problemOfThreshold(threshold, value, trial, faults) {
  const broken = { threshold, value, limit: threshold.limit };
  const fault = value !== null && faults.find((each) => decides(threshold, each));
  if (fault) return { ...fault, ...broken, severity: 'failure', isExcused: false };
  const symptom = { ...symptomOfMetric(threshold, trial), ...broken };
  if (value === null || !threshold.operator.startsWith('<')) symptom.kind = 'other';
  const id =
    value === null
      ? 'no-data'
      : symptom.kind === 'delay' && symptom.timer
        ? 'slow'
        : symptom.period === trial.storm
          ? 'storm'
          : 'threshold';
  return createProblem(id, 'failure', symptom, trial);
}

/**
 * @param {Problem[]} faults
 * @param {ObservedTrial} trial
 * @returns {Problem[]} the faults that fail by themselves, then the broken thresholds, then what is excused
 */
export function applyThresholds(faults, trial) {
  const { thresholds, stored, figures } = trial;
  const broken = thresholds
    // Of a trial that was cut short, the other thresholds saw only a part.
    .filter((each) => !stored.abort || figures.status === 'complete' || isAbortedBy(trial, each))
    .flatMap((threshold) => {
      const { passed, value } = judge([trial], threshold);
      return passed ? [] : problemOfThreshold(threshold, value, trial, faults);
    });
  const rest = faults
    .filter(({ id }) => !broken.some((each) => each.id === id))
    .map((fault) => (thresholds.some((each) => decides(each, fault)) ? excuse(fault) : fault));
  return [...rest.filter(isFailure), ...broken, ...rest.filter(({ isExcused }) => isExcused)];
}

/**
 * The problem for which --abort-on-fail ended a trial, or the run after it.
 * @param {import('./trial.js').JudgedTrial} trial
 */
export const abortOf = (trial) =>
  trial.problems.find(({ threshold }) => threshold && isAbortedBy(trial, threshold));
