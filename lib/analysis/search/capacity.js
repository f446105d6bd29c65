/** The search for the most clients that a server holds: what each count showed, the next count, and the answer. */
import { parseMetric } from '../../plan/thresholds.js';
import { abortOf, breachOf } from '../judge/problems.js';
import { MOST_LOOKS, checkLooks } from './repeats.js';

/** @typedef {import('../compare/variants.js').JudgedTrial} JudgedTrial */
/** @typedef {import('../judge/problems.js').Breach} Breach */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */
/**
 * @typedef {object} Step one count of clients, and all its trials
 * @property {number} clients
 * @property {JudgedTrial[]} trials
 * @property {'passed' | 'failed' | 'void'} outcome `void` says nothing about the server, and ends the search
 * @property {boolean} isSettled
 * @property {boolean} isThin
 * @property {import('./repeats.js').Check[]} checks
 * @property {Breach | null} breach what decided against it
 * @property {JudgedTrial} trial the one that shows this
 * @property {string} limitedBy
 */
/** @typedef {Pick<Step, 'clients' | 'outcome' | 'isSettled'> & { needsConfirming?: boolean }} Progress */
/** @typedef {ReturnType<typeof concludeSearch>} Search */

/** The search stops when the answer is known this closely. */
export const RESOLUTION = 0.05;
/** `diagnose` searches twice, so it settles for less. */
export const COARSE_RESOLUTION = 0.1;
/** @type {Record<string, string>} the figure that shows each kind of fault */
const FIGURES = {
  loss: 'lossRate',
  rosters: 'rosters.wrong',
  errors: 'errorRate',
  stopped: 'errorRate',
  backlog: 'messages.queued',
  frozen: 'server.loopDelay',
};

/**
 * @param {JudgedTrial[]} tried one variant's trials, in order
 * @param {import('../../plan/thresholds.js').Threshold[]} thresholds
 * @param {Header} header
 */
export function stepsOf(tried, thresholds, header) {
  const countOf = (/** @type {JudgedTrial} */ { stored }) => stored.params.connections;
  // The profiler slows the server, so its trials decide nothing.
  const counted = tried.filter(({ stored }) => stored.role !== 'profile');
  return [...new Set(counted.map(countOf))].map((clients) => {
    const trials = counted.filter((trial) => countOf(trial) === clients);
    const step = judgeCount(clients, trials, thresholds, header);
    return { ...step, needsConfirming: step.isThin && trials.length < MOST_LOOKS };
  });
}

/**
 * @param {number} clients
 * @param {JudgedTrial[]} trials
 * @param {import('../../plan/thresholds.js').Threshold[]} thresholds
 * @param {Header} header
 * @returns {Step}
 */
function judgeCount(clients, trials, thresholds, { conditions }) {
  const trial = trials[trials.length - 1];
  const { summary, judgement } = trial;
  const checks = thresholds
    .map((threshold) => checkLooks(trial.stored.abort ? [trial] : trials, threshold, conditions.repeat > 1))
    // A scenario may declare a timer that it seldom uses. Only a threshold that the user asked for needs data.
    .filter(({ value }) => value !== null || conditions.hasOwnThresholds || clients === 1);
  /** @type {(outcome: Step['outcome'], limitedBy: string, breach: Breach | null, isSettled?: boolean) => Step} */
  const step = (outcome, limitedBy, breach, isSettled = true) => {
    const isThin = outcome === 'passed' && checks.some((check) => check.isThin);
    return { clients, trials, trial, checks, outcome, limitedBy, breach, isSettled, isThin };
  };

  const fault = judgement.breaches.find(({ kind }) => kind !== 'threshold');
  const cutShort = abortOf(trial);
  if (cutShort) {
    const isTesters = summary.generator.limited || cutShort.cause?.side === 'tester';
    return step('failed', isTesters ? 'generator' : cutShort.threshold.expression, cutShort);
  }
  if (summary.status === 'interrupted') return step('void', 'interrupted', null);
  if (fault?.kind === 'stopped' && fault.error.stage !== 'server')
    return step(
      'void',
      ['generator', 'scenario'].includes(fault.error.stage) ? 'generator' : 'server',
      fault,
    );

  const failed = checks.filter(({ passed }) => !passed);
  // A fault is certain at once, so it goes before a threshold that could use another look.
  const broken =
    failed.find(({ isSettled, value }) => isSettled && value !== null) ?? (fault ? undefined : failed[0]);
  const breach =
    broken && !['stopped', 'frozen'].includes(String(fault?.kind))
      ? breachOf(trial, broken.threshold, broken.value)
      : fault;
  if (!breach)
    return step(
      'passed',
      '',
      null,
      trials.length >= conditions.repeat && checks.every(({ isSettled }) => isSettled),
    );

  const isTesters = summary.generator.limited || breach.cause?.side === 'tester';
  if (breach.kind !== 'threshold') {
    const implied = ['loss', 'rosters'].includes(breach.kind) ? `${FIGURES[breach.kind]}<=0` : null;
    return step('failed', implied ?? (isTesters ? 'generator' : 'server'), breach);
  }
  const { expression } = breach.threshold;
  if (breach.cause?.id === 'link' || (breach.value === null && summary.errors.length === 0))
    return step('void', expression, breach);
  return step('failed', isTesters ? 'generator' : expression, breach, broken?.isSettled);
}

/** @param {Progress[]} steps */
function bounds(steps) {
  const counts = (/** @type {string} */ outcome) =>
    steps.filter((step) => step.outcome === outcome).map((step) => step.clients);
  const broke = Math.min(...counts('failed'));
  return { held: Math.max(0, ...counts('passed').filter((clients) => clients < broke)), broke };
}

/**
 * Doubles until a count fails, and then bisects. A count that is not settled gets another look first, and so
 * does an answer that rests on few readings.
 * @param {Progress[]} steps
 * @param {number} first
 * @param {number} ceiling
 * @param {number} [resolution]
 * @returns {number | null} null when the search is over
 */
export function nextCount(steps, first, ceiling, resolution = RESOLUTION) {
  const { held, broke } = bounds(steps);
  if (steps.some((step) => step.outcome === 'void')) return null;
  const open = steps.find((step) => !step.isSettled);
  if (open) return open.clients;
  if (held < ceiling && broke === Infinity) return Math.min(2 * held || first, ceiling);
  if (held < ceiling && broke - held > Math.max(1, held * resolution)) return Math.floor((held + broke) / 2);
  return steps.some((step) => step.clients === held && step.needsConfirming) ? held : null;
}

/**
 * A count that only just fails may be too small to show a cap or a split room, which a higher count made plain.
 * @param {Step[]} steps
 * @param {Step} limit
 * @returns {Step}
 */
function explainedBy(steps, limit) {
  if (!limit.breach || limit.breach.cause) return limit;
  const cause = steps
    .map(({ limitedBy, breach }) => (limitedBy === limit.limitedBy ? breach?.cause : null))
    .find((each) => each?.id === 'connectionCap' || each?.id === 'splitRoom');
  return cause ? { ...limit, breach: { ...limit.breach, cause } } : limit;
}

/**
 * @param {ReturnType<typeof stepsOf>} steps
 * @param {import('../../record/stored-run.js').StoredRun} run
 */
export function concludeSearch(steps, { header, status }) {
  const ceiling = /** @type {NonNullable<Header['ceiling']>} */ (header.ceiling);
  const { held: most, broke } = bounds(steps);
  const spared = steps.find(
    ({ clients, outcome, trials }) =>
      outcome === 'passed' && clients <= most && trials.some(({ stored }) => stored.role === 'margin'),
  );
  const held = spared?.clients ?? most;
  const isCutShort =
    status !== 'complete' &&
    nextCount(steps, 1, ceiling.clients, header.command === 'capacity' ? RESOLUTION : COARSE_RESOLUTION) !==
      null;
  // A search that fails all the way down ends at one client, who has nobody to send to and so yields no data.
  // The failure that led it there is the better reason.
  const voided = steps.find((step) => step.outcome === 'void' && (step.clients > 1 || broke === Infinity));
  const lowest = isCutShort ? undefined : steps.find((step) => step.clients === broke);
  const limit = voided ?? (lowest && explainedBy(steps, lowest));
  const answer = steps.find((step) => step.clients === (held || broke)) ?? steps.at(-1);
  const breach = limit?.breach;
  const figure = breach && breach.kind !== 'threshold' ? FIGURES[breach.kind] : null;
  return {
    clients: held,
    limitedBy: limit?.limitedBy ?? (isCutShort ? 'interrupted' : ceiling.limitedBy),
    steps,
    /** The highest count that was tried, whatever came of it. */
    highest: Math.max(0, ...steps.map(({ clients }) => clients)),
    /** The answer is below the highest count that passed, to leave a margin. */
    hasMargin: held < most,
    /** The server's own limit was not seen: nothing failed, or the tester, a proxy or other programs were in the way. */
    isLowerBound:
      limit?.outcome !== 'failed' ||
      limit.limitedBy === 'generator' ||
      breach?.cause?.id === 'crowded' ||
      breach?.cause?.side === 'proxy',
    /** The count that ended the search, unless a ceiling or an interruption did. */
    limit,
    /** The count that the report describes. */
    answer,
    /** @type {(import('../../plan/thresholds.js').Metric & { name: string, limit?: number }) | undefined} what decided it */
    metric: figure
      ? { name: figure, ...parseMetric(figure, header.scenario) }
      : breach?.kind === 'threshold'
        ? breach.threshold
        : answer?.checks[0]?.threshold,
  };
}
