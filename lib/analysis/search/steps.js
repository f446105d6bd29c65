/** What each count of clients showed, and which count to try next. */
import { abortOf, isFailure, isFault, problemOfThreshold } from '../judge/problems.js';
import { checkRepeats } from '../judge/repeats.js';
import { REPEATS, RESOLUTION } from '../rules.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {import('../judge/problems.js').Problem} Problem */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */

/**
 * @typedef {object} Step one count of clients, and all its trials
 * @property {number} clients
 * @property {JudgedTrial[]} trials
 * @property {'passed' | 'failed' | 'void'} outcome `void` says nothing about the server, and ends the search
 * @property {boolean} isSettled
 * @property {boolean} isThin
 * @property {import('../judge/repeats.js').Check[]} checks
 * @property {Problem | null} problem what decided against it
 * @property {JudgedTrial} trial the one that shows this
 * @property {string} limitedBy
 */
/** @typedef {Pick<Step, 'clients' | 'outcome' | 'isSettled'> & { needsConfirming?: boolean, isFaint?: boolean }} Progress */

/** @type {Record<string, string>} the figure that shows a fault, where it is not the error rate */
export const FIGURES = {
  lost: 'lossRate',
  rosters: 'rosters.wrong',
  queued: 'messages.queued',
  frozen: 'server.loopDelay',
};

/**
 * Whether a profile could say more. A full room or a dropped message has nothing to profile.
 * @param {Step} step
 */
export const isAboutSpeed = ({ outcome, problem, limitedBy }) =>
  outcome === 'failed' &&
  limitedBy !== 'generator' &&
  ['delay', 'cost'].includes(String(problem?.kind)) &&
  problem?.cause?.id !== 'cap';

/**
 * @param {JudgedTrial[]} counted trials of one kind, in order
 * @param {Header} header
 */
export function stepsOf(counted, header) {
  const countOf = (/** @type {JudgedTrial} */ { stored }) => stored.params.connections;
  return [...new Set(counted.map(countOf))].map((clients) => {
    const all = counted.filter((trial) => countOf(trial) === clients);
    // A trial that failed while the tester was suspended is thrown away, and the count is tried again.
    const trials = all.filter(
      ({ stored, problems }) => !(stored.end?.suspendedMs && problems.some(isFailure)),
    );
    const step = judgeCount(clients, trials.length > 0 ? trials : all, header);
    const isSettled = all.length - trials.length >= REPEATS.usual || (trials.length > 0 && step.isSettled);
    const isFaint = step.checks.some(
      ({ threshold, isOfLastJoins }) => isOfLastJoins && threshold === step.problem?.threshold,
    );
    return { ...step, isSettled, isFaint, needsConfirming: step.isThin && all.length < REPEATS.most };
  });
}

/**
 * @param {number} clients
 * @param {JudgedTrial[]} trials
 * @param {Header} header
 * @returns {Step}
 */
function judgeCount(clients, trials, { conditions }) {
  const trial = trials[trials.length - 1];
  const { figures, problems } = trial;
  const isHold = trial.stored.role === 'hold';
  const checks = trial.thresholds
    .map((threshold) => checkRepeats(trial.stored.abort ? [trial] : trials, threshold, conditions.repeat > 1))
    // A count is held once, and its joins have been judged before, on more trials.
    .map((check) =>
      !check.passed && isHold && !trial.hasRejoins && trial.joinTimers.has(String(check.threshold.timer))
        ? { ...check, passed: true }
        : check,
    )
    // A scenario may declare a timer that it seldom uses. Only a threshold that the user asked for needs data.
    .filter(({ value }) => value !== null || conditions.hasOwnThresholds || clients === 1);
  /** @type {(outcome: Step['outcome'], limitedBy: string, problem: Problem | null, isSettled?: boolean) => Step} */
  const step = (outcome, limitedBy, problem, isSettled = true) => {
    const isThin = outcome === 'passed' && checks.some((check) => check.isThin);
    return { clients, trials, trial, checks, outcome, limitedBy, problem, isSettled, isThin };
  };
  /** @type {(problem: Problem, isSettled?: boolean) => Step} */
  const fail = (problem, isSettled) => {
    const isTesters = problem.cause
      ? problem.cause.side === 'tester'
      : trial.isTesterLimited && problem.kind === 'delay';
    const implied = problem.kind === 'missing' ? `${FIGURES[problem.id]}<=0` : 'server';
    return step(
      problem.cause?.id === 'wrong-protocol' ? 'void' : 'failed',
      isTesters ? 'generator' : (problem.threshold?.expression ?? implied),
      problem,
      isSettled,
    );
  };

  const fault = problems.find(isFault);
  const cutShort = abortOf(trial);
  if (cutShort) return fail(cutShort);
  if (figures.status === 'interrupted') return step('void', 'interrupted', null);
  const stage = fault?.id === 'stopped' && fault.error?.stage;
  if (stage && stage !== 'server')
    return step('void', ['generator', 'scenario'].includes(stage) ? 'generator' : 'server', fault);
  if (fault?.id === 'stopped' || fault?.id === 'frozen') return fail(fault);

  const failed = checks.filter(({ passed }) => !passed);
  // A fault is certain at once, so it goes before a threshold that could use another repeat.
  const broken =
    failed.find(({ isSettled, value }) => isSettled && value !== null) ?? (fault ? null : failed[0]);
  if (!broken && fault) return fail(fault);
  if (!broken) {
    // A climb may be noise, so it takes two trials that agree.
    const climbs = trials.flatMap((each) => each.problems.find(({ id }) => id === 'climbing') ?? []);
    if (2 * climbs.length > trials.length)
      return fail(climbs[climbs.length - 1], isHold || climbs.length > 1);
    const isSettled =
      trials.length >= conditions.repeat &&
      2 * climbs.length < trials.length &&
      checks.every((check) => check.isSettled);
    return step('passed', '', null, isHold || isSettled);
  }
  const problem = problemOfThreshold(broken.threshold, broken.value, trial, problems);
  const isVoid = problem.cause?.id === 'link' || (broken.value === null && figures.errors.length === 0);
  return isVoid
    ? step('void', broken.threshold.expression, problem)
    : fail(problem, isHold || broken.isSettled);
}

/** @param {Progress[]} steps */
export function bounds(steps) {
  const counts = (/** @type {string} */ outcome) =>
    steps.filter((step) => step.outcome === outcome).map((step) => step.clients);
  // A few slow joins at the very end are no limit if a higher count passed.
  const highest = Math.max(0, ...counts('passed'));
  const broke = Math.min(
    ...steps.flatMap(({ outcome, clients, isFaint }) =>
      outcome === 'failed' && !(isFaint && clients < highest) ? clients : [],
    ),
  );
  return { held: Math.max(0, ...counts('passed').filter((clients) => clients < broke)), broke };
}

/**
 * Doubles until a count fails, and then bisects. A count that is not settled is repeated first, and so
 * does an answer that rests on few readings.
 * @param {Progress[]} steps
 * @param {number} first
 * @param {number} ceiling
 * @param {number} [resolution]
 * @returns {number | null} null when the search is over
 */
export function nextCount(steps, first, ceiling, resolution = RESOLUTION.capacity) {
  const { held, broke } = bounds(steps);
  if (steps.some((step) => step.outcome === 'void')) return null;
  const open = steps.find((step) => !step.isSettled);
  if (open) return open.clients;
  if (held < ceiling && broke === Infinity) return Math.min(2 * held || first, ceiling);
  // Such a failure must get worse with more clients, before the search looks below it.
  const [only, ...others] = steps.filter(({ clients }) => clients >= broke);
  if (only?.isFaint && others.length === 0 && broke < ceiling)
    return Math.min(Math.ceil(1.5 * broke), ceiling);
  if (held < ceiling && broke - held > Math.max(1, held * resolution)) return Math.floor((held + broke) / 2);
  return steps.some((step) => step.clients === held && step.needsConfirming) ? held : null;
}
