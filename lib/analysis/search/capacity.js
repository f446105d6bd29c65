/** The answer of one variant's search: how many clients hold, and what fails above that. */
import { parseMetric } from '../../plan/thresholds.js';
import { blame } from '../judge/blame.js';
import { createProblem } from '../judge/problems.js';
import { findCostly } from '../judge/warnings.js';
import { costsOf } from '../measure/costs.js';
import { RESOLUTION } from '../rules.js';
import { gravestOf } from './evidence.js';
import { readExperiments } from './experiments.js';
import { FIGURES, bounds, nextCount, stepsOf } from './steps.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */
/** @typedef {import('../judge/problems.js').Problem} Problem */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {ReturnType<typeof concludeSearch>} Search */

/**
 * Where a search stands. An experiment may have shown that a failure was no limit, and started it again.
 * @param {JudgedTrial[]} tried one variant's trials, in order
 * @param {Header} header
 */
export function progressOf(tried, header) {
  const experiments = readExperiments(tried);
  const resumed = experiments.all.filter(({ resume }) => resume);
  const counted = tried.slice(
    tried.findLastIndex((trial) => resumed.some(({ trials }) => trials.includes(trial))) + 1,
  );
  /** @type {import('./experiments.js').Change & { most?: number }} */
  const change = Object.assign({}, ...resumed.map(({ resume }) => resume));
  const own = /** @type {NonNullable<Header['ceiling']>} */ (header.ceiling);
  const paced = {
    clients: change.most ?? Infinity,
    limitedBy: 'ceiling',
    reason: 'more would take too long to get in at that rate',
  };
  return {
    ...{ experiments, resumed, change },
    ceiling: paced.clients < own.clients ? paced : own,
    // The profiler slows the server, so its trials decide nothing.
    steps: stepsOf(
      counted.filter(({ stored }) => !stored.role || stored.role === 'margin'),
      header,
    ),
    holds: stepsOf(
      counted.filter(({ stored }) => stored.role === 'hold'),
      header,
    ),
  };
}

/**
 * @param {JudgedTrial[]} tried
 * @param {Pick<import('../../record/stored-run.js').StoredRun, 'header' | 'status'>} run
 */
export function concludeSearch(tried, { header, status }) {
  const { experiments, resumed, ceiling, steps, holds } = progressOf(tried, header);
  const { held: most, broke } = bounds(steps);
  const lost = holds.findLast(({ outcome }) => outcome === 'failed');
  const final =
    [...holds, ...steps].find(
      ({ clients, outcome, trial }) => outcome === 'passed' && clients <= most && trial.stored.role,
    ) ?? (lost ? undefined : steps.find(({ clients }) => clients === most));
  const resolution = RESOLUTION[header.command === 'capacity' ? 'capacity' : 'diagnose'];
  const isCutShort =
    status !== 'complete' && !lost && nextCount(steps, 1, ceiling.clients, resolution) !== null;

  // A search that fails all the way down ends at one client, who has nobody to send to and so yields no data.
  // The failure that led it there is the better reason.
  const voided = steps.find((step) => step.outcome === 'void' && (step.clients > 1 || broke === Infinity));
  const ending = lost ?? voided ?? (isCutShort ? undefined : steps.find((step) => step.clients === broke));
  const profiled = tried.findLast(({ stored, diagnosis }) => stored.role === 'profile' && diagnosis);

  /** @type {(trial: JudgedTrial, evidence?: JudgedTrial) => JudgedTrial} with all that the search found out */
  const informed = (trial, { diagnosis, diagnoses } = trial) => ({
    ...trial,
    diagnosis,
    diagnoses,
    experiments: experiments.known,
  });
  /** A count that only just fails may be too small to show what a higher one made plain. */
  const explain = (/** @type {import('./steps.js').Step} */ { problem, trial }) => {
    const higher = steps.filter(
      (step) =>
        problem &&
        step.problem?.period.name === problem.period.name &&
        step.problem.kind === problem.kind &&
        step.limitedBy !== 'generator',
    );
    const causes = [{ problem, trial }, ...higher.sort((a, b) => a.clients - b.clients)].map(
      (each) => each.problem && blame(each.problem, informed(each.trial, profiled)),
    );
    return (
      problem && {
        ...problem,
        cause:
          causes[0] ??
          (problem.id === 'stopped' ? problem.cause : null) ??
          (trial.isTesterLimited ? null : causes.find((cause) => cause?.side === 'server')) ??
          null,
      }
    );
  };
  const limit = ending && { ...ending, problem: explain(ending) };
  const answer = final ?? limit ?? steps.at(-1);
  const problem = limit?.problem;
  const figure =
    problem &&
    (problem.timer
      ? `${problem.timer}.p95`
      : problem.kind === 'growth'
        ? 'server.memory'
        : (FIGURES[problem.id] ?? 'errorRate'));

  const { 'no-clients': idle, 'traffic-apart': traffic } = experiments.known;
  const unloaded = experiments.all.find(({ id }) => id === 'no-clients')?.trials[0];
  /** @type {(trial: JudgedTrial | undefined, find: (trial: JudgedTrial) => Problem | null | undefined | false) => { problem: Problem, trial: JudgedTrial }[]} */
  const also = (trial, find) => {
    const found = trial && find(trial);
    return trial && found ? [{ problem: { ...found, severity: 'warning' }, trial }] : [];
  };
  return {
    clients: final?.clients ?? 0,
    limitedBy: limit?.limitedBy ?? (isCutShort ? 'interrupted' : ceiling.limitedBy),
    ceiling,
    steps: [...steps, ...holds],
    experiments: experiments.all,
    /** The highest count that was tried, whatever came of it. */
    highest: Math.max(0, ...steps.map(({ clients }) => clients)),
    /** The answer is below the highest count that passed, to leave a margin. */
    hasMargin: !lost && Number(final?.clients) < most,
    /** How long the answer was held, and what its clients cost. */
    heldMs: final?.trial.stored.params.durationMs ?? null,
    costs: final && costsOf(final.trial),
    /** The server's own limit was not seen: nothing failed, or the tester or other programs were in the way. */
    isLowerBound:
      limit?.outcome !== 'failed' || limit.limitedBy === 'generator' || problem?.cause?.id === 'crowded',
    /** The count that ended the search, unless a ceiling or an interruption did. */
    limit,
    /** What ended the search is no limit but a failure: nobody could join or be heard, or the server died when its clients left. */
    isFatal:
      problem?.cause?.id === 'wrong-protocol' ||
      (problem?.id === 'stopped' &&
        !limit?.trial.figures.errorRate &&
        (problem.cause?.id === 'died' || limit?.outcome === 'void')),
    /** The count that the report describes. */
    answer,
    /** What else is wrong: the failures that the search got past, and the illnesses of other periods. */
    besides: [
      ...resumed.flatMap(({ subject }) =>
        also(subject, (trial) => {
          const first = gravestOf(trial);
          return first && { ...first, cause: blame(first, informed(trial)) };
        }),
      ),
      ...also(profiled, ({ problems }) => problems.find(({ id }) => id === 'leak')),
      ...also(traffic?.trial, () => traffic?.problem),
      ...also(
        profiled ?? answer?.trial,
        (trial) => problem && problem.period.name !== 'joining' && findCostly(trial, 'costly-joins'),
      ),
      ...also(final?.trial, (trial) => findCostly(trial, 'costly-leaves')),
      ...also(
        unloaded,
        (trial) =>
          idle?.isYes &&
          problem?.cause?.id !== 'background' &&
          createProblem('idle-work', 'warning', { kind: 'cost', period: trial.periods.act }, informed(trial)),
      ),
    ],
    /** The trial whose profile speaks for the limit. */
    profiled: profiled ?? (limit?.trial.diagnosis ? limit.trial : undefined),
    /** @type {(import('../../plan/thresholds.js').Metric & { name: string, limit?: number }) | undefined} what decided it */
    metric:
      problem?.threshold ??
      (figure ? { name: figure, ...parseMetric(figure, header.scenario) } : answer?.checks[0]?.threshold),
  };
}
