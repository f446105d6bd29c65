/** The search for the most clients that a server holds: what each count showed, the next count, and the answer. */
import { parseMetric } from '../../plan/thresholds.js';
import { blame } from '../judge/blame.js';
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
/** @typedef {Pick<Step, 'clients' | 'outcome' | 'isSettled'> & { needsConfirming?: boolean }} Progress */
/** @typedef {ReturnType<typeof concludeSearch>} Search */

/** @type {Record<string, string>} the figure that shows a fault, where it is not the error rate */
const FIGURES = {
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
 * @param {JudgedTrial[]} tried one variant's trials, in order
 * @param {Header} header
 */
export function stepsOf(tried, header) {
  const countOf = (/** @type {JudgedTrial} */ { stored }) => stored.params.connections;
  // The profiler slows the server, so its trials decide nothing.
  const counted = tried.filter(({ stored }) => stored.role !== 'profile');
  return [...new Set(counted.map(countOf))].map((clients) => {
    const all = counted.filter((trial) => countOf(trial) === clients);
    // A trial that failed while the tester was suspended is thrown away, and the count is tried again.
    const trials = all.filter(
      ({ stored, problems }) => !(stored.end?.suspendedMs && problems.some(isFailure)),
    );
    const step = judgeCount(clients, trials.length > 0 ? trials : all, header);
    const isSettled = all.length - trials.length >= REPEATS.usual || (trials.length > 0 && step.isSettled);
    return { ...step, isSettled, needsConfirming: step.isThin && all.length < REPEATS.most };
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
  const checks = trial.thresholds
    .map((threshold) => checkRepeats(trial.stored.abort ? [trial] : trials, threshold, conditions.repeat > 1))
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
      'failed',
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
  if (!broken)
    return fault
      ? fail(fault)
      : step(
          'passed',
          '',
          null,
          trials.length >= conditions.repeat && checks.every(({ isSettled }) => isSettled),
        );
  const problem = problemOfThreshold(broken.threshold, broken.value, trial, problems);
  const isVoid = problem.cause?.id === 'link' || (broken.value === null && figures.errors.length === 0);
  return isVoid ? step('void', broken.threshold.expression, problem) : fail(problem, broken.isSettled);
}

/** @param {Progress[]} steps */
function bounds(steps) {
  const counts = (/** @type {string} */ outcome) =>
    steps.filter((step) => step.outcome === outcome).map((step) => step.clients);
  const broke = Math.min(...counts('failed'));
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
  if (held < ceiling && broke - held > Math.max(1, held * resolution)) return Math.floor((held + broke) / 2);
  return steps.some((step) => step.clients === held && step.needsConfirming) ? held : null;
}

/**
 * The limit, with the best evidence that the whole search has for its cause: a profile, or a higher count. One that
 * only just fails may be too small to show a cap or a split room.
 * @param {Step} limit
 * @param {Step[]} steps
 * @param {JudgedTrial | undefined} profiled
 * @returns {Step}
 */
function explain(limit, steps, profiled) {
  const { problem, trial } = limit;
  if (!problem) return limit;
  const own = profiled ? blame(problem, { ...trial, diagnosis: profiled.diagnosis }) : problem.cause;
  const higher = steps.find(
    (step) => step.problem?.id === problem.id && ['cap', 'split'].includes(String(step.problem.cause?.id)),
  );
  return { ...limit, problem: { ...problem, cause: own ?? higher?.problem?.cause ?? null } };
}

/**
 * @param {JudgedTrial[]} tried one variant's trials, in order
 * @param {Pick<import('../../record/stored-run.js').StoredRun, 'header' | 'status'>} run
 */
export function concludeSearch(tried, { header, status }) {
  const steps = stepsOf(tried, header);
  const ceiling = /** @type {NonNullable<Header['ceiling']>} */ (header.ceiling);
  const { held: most, broke } = bounds(steps);
  const spared = steps.find(
    ({ clients, outcome, trials }) =>
      outcome === 'passed' && clients <= most && trials.some(({ stored }) => stored.role === 'margin'),
  );
  const held = spared?.clients ?? most;
  const resolution = RESOLUTION[header.command === 'capacity' ? 'capacity' : 'diagnose'];
  const isCutShort = status !== 'complete' && nextCount(steps, 1, ceiling.clients, resolution) !== null;

  // A search that fails all the way down ends at one client, who has nobody to send to and so yields no data.
  // The failure that led it there is the better reason.
  const voided = steps.find((step) => step.outcome === 'void' && (step.clients > 1 || broke === Infinity));
  const lowest = isCutShort ? undefined : steps.find((step) => step.clients === broke);
  const profiled = tried.findLast(({ stored, diagnosis }) => stored.role === 'profile' && diagnosis);
  const limit = voided ?? (lowest && explain(lowest, steps, profiled));
  const answer = steps.find((step) => step.clients === (held || broke)) ?? steps.at(-1);
  const problem = limit?.problem;
  const figure = problem && (FIGURES[problem.id] ?? 'errorRate');
  return {
    clients: held,
    limitedBy: limit?.limitedBy ?? (isCutShort ? 'interrupted' : ceiling.limitedBy),
    steps,
    /** The highest count that was tried, whatever came of it. */
    highest: Math.max(0, ...steps.map(({ clients }) => clients)),
    /** The answer is below the highest count that passed, to leave a margin. */
    hasMargin: held < most,
    /** The server's own limit was not seen: nothing failed, or the tester or other programs were in the way. */
    isLowerBound:
      limit?.outcome !== 'failed' || limit.limitedBy === 'generator' || problem?.cause?.id === 'crowded',
    /** The count that ended the search, unless a ceiling or an interruption did. */
    limit,
    /** The count that the report describes. */
    answer,
    /** The trial whose profile speaks for the limit. */
    profiled: profiled ?? (limit?.trial.diagnosis ? limit.trial : undefined),
    /** @type {(import('../../plan/thresholds.js').Metric & { name: string, limit?: number }) | undefined} what decided it */
    metric:
      problem?.threshold ??
      (figure ? { name: figure, ...parseMetric(figure, header.scenario) } : answer?.checks[0]?.threshold),
  };
}
