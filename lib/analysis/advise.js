/** The one next step after a run. It follows from the gravest problem and its cause. */
import { narrowTo, nextCommand, optionsOf } from '../plan/next-command.js';
import { findOption } from '../plan/options.js';
import { isModulePath } from '../plan/tweak-specs.js';
import { isAcrossLoads } from './compare/comparison.js';
import { completeTrials } from './compare/variants.js';
import { afterForecast } from './forecast/next.js';
import { CAUSES } from './judge/blame.js';
import { isGeneratorLimited } from './judge/limits.js';
import { abortOf, isFailure } from './judge/problems.js';
import { canProfile, relieveTester, tweakFor } from './judge/remedy.js';
import { ADVISED_REPEATS, EXPONENT, LONGER, REACH } from './rules.js';

/** @typedef {import('./index.js').JudgedRuns} JudgedRuns */
/** @typedef {import('./compare/variants.js').Variant} Variant */
/** @typedef {import('./compare/problems.js').RunProblem} RunProblem */
/** @typedef {import('../plan/next-command.js').Changes} Changes */

/** How the probe ends on a server that speaks no bundled protocol. If it speaks one, the stage is `protocol`. */
const UNSPOKEN = /^(auth WRONG_PROTOCOL|connect (NOT_SOCKET_IO|HTTP_(200|404|426)))$/;

/**
 * @typedef {object} Step
 * @property {string} id
 * @property {Variant} [variant] the one that it is about, if not the first
 * @property {RunProblem} [problem] what it answers
 * @property {boolean} [isOfCause] it is the action of that problem's cause
 * @property {string} [command] if not the one that was run
 * @property {Changes} [changes] without any, the step is no command
 * @property {string} [tweak]
 */

/**
 * @param {JudgedRuns} judged
 * @returns {Step & { variant: Variant, args: string[] | null }}
 */
export function advise(judged) {
  const step = { variant: judged.variants[0], ...chooseStep(judged) };
  const { header } = step.variant.run;
  if (step.id === 'record')
    return {
      ...step,
      args:
        optionsOf(header).url?.flatMap((url) => [
          'record',
          url.replace(/^(ws(s?):\/\/|(?!https?:))/, 'http$2://'),
          '--out=load',
        ]) ?? null,
    };
  if (step.id === 'add-gate')
    return {
      ...step,
      args: [
        'compare',
        ...judged.runs.map(({ folder }) => folder),
        '--threshold=server.cpuSeconds<baseline+20%',
      ],
    };
  return {
    ...step,
    args: step.changes ? nextCommand(header, step.command ?? header.command, step.changes) : null,
  };
}

/** @type {(judged: JudgedRuns) => Step} */
function chooseStep(judged) {
  const { variants, problems, recommendation, outcome, axis, runs, trend } = judged;
  if (outcome === 'interrupted' || !variants[0].trial) return { id: 'run-again' };
  const ahead = judged.isForecast && judged.forecast && afterForecast(judged.forecast, variants[0]);
  if (ahead) return ahead;
  if (variants.some((variant) => isAcrossLoads(variant, axis))) return { id: 'match-loads' };
  const best = recommendation?.best?.variant;
  const isFailed = problems.some((problem) => isFailure(problem) && !problem.step);
  if (trend && !isFailed) {
    const problem = problems.find(({ changes }) => changes);
    if (!problem) return { id: 'change-nothing' };
    const { variant } = problem;
    return problem.changes?.[0].isSure
      ? { id: 'find-change', variant, problem }
      : { id: 'repeat', variant, problem, changes: { repeat: ADVISED_REPEATS } };
  }
  if (best?.search && best.params.tweak !== variants[0].params.tweak && !isFailed) {
    const changes = {
      ...alone(best),
      'no-of-connection': best.search.clients,
      threshold: best.run.header.thresholds,
    };
    return {
      id: 'install-tweak',
      variant: best,
      command: 'run',
      changes: { ...changes, tweak: best.params.tweak },
    };
  }

  const aborting = problems.find(
    ({ trial, threshold }) => threshold && threshold === abortOf(trial)?.threshold,
  );
  // The baseline's slowness is what a comparison that found a better variant has just mended.
  const isMended = (/** @type {RunProblem} */ problem) =>
    best && problem.variant !== best && !isFailure(problem) && !problem.regressions && !problem.gate;
  const problem = aborting ?? problems.find((each) => !each.isExcused && !isMended(each));
  if (problem) return { variant: problem.variant, problem, ...answer(problem, judged) };
  if (variants[0].search) return searchFurther(variants[0]);

  const last = variants[variants.length - 1];
  const unrepeated = variants.find((variant) => completeTrials(variant).length < 2);
  if (unrepeated && (runs.length > 1 || recommendation?.doubt))
    return { id: 'repeat', variant: unrepeated, changes: { repeat: ADVISED_REPEATS } };
  if (runs.length > 1) return { id: judged.thresholds.length > 0 ? 'change-nothing' : 'add-gate' };
  return afterPassing(best ?? last, judged);
}

/** @type {(problem: RunProblem, judged: JudgedRuns) => Step} */
function answer(problem, { variants, isDiagnosis, recommendation }) {
  const { variant, trial, cause, period } = problem;
  const { header } = variant.run;
  const isBundled = !isModulePath(optionsOf(header).protocol?.[0] ?? '');
  if (
    isBundled &&
    trial.figures.clients.joined === 0 &&
    UNSPOKEN.test(`${problem.error?.stage} ${problem.error?.code}`)
  )
    return { id: 'record' };
  // A tweak saves CPU time, which does nothing for memory that grows.
  const diagnosis = problem.kind !== 'growth' && cause?.evidence.diagnosis;
  const trials = variant.tried.map(({ stored }) => stored);
  const tweak =
    diagnosis && tweakFor(diagnosis, variant.params, header.protocol, { causeId: cause?.id, trials });
  if (tweak && isDiagnosis && recommendation?.doubt) return searchFurther(variants[1]);
  if (tweak && !(isDiagnosis && variants.length > 1)) return tryTweak(variant, tweak);
  const remedy = cause && CAUSES[cause.id].action(cause.evidence, trial);
  if (remedy) return { ...remedy, isOfCause: true };

  if (problem.id === 'unsettled')
    return { id: 'repeat', changes: { repeat: Math.max(ADVISED_REPEATS, 2 * variant.trials.length) } };
  if (problem.regressions?.every(({ isRepeated }) => !isRepeated))
    return { id: 'repeat', changes: { repeat: ADVISED_REPEATS } };
  if (problem.kind === 'delay' && isGeneratorLimited(period)) return relieveTester(trial, period);
  const wasProfiled = trials.some(({ profile, role }) => profile || role === 'profile');
  // Refusals and delays have many causes, which the experiments of `diagnose` tell apart.
  const isOpen =
    problem.kind === 'delay' ||
    (problem.id === 'refused' && trial.figures.clients.joined > 0 && !variant.search);
  if (isOpen && header.command !== 'diagnose' && !problem.gate && !problem.regressions && !wasProfiled)
    return {
      id: 'diagnose',
      command: 'diagnose',
      changes: {
        ...toSearch(variant, problem.step?.clients ?? problem.onset?.clients),
        // Thresholds that let the delay pass would let the search pass it too.
        ...(problem.id === 'slow' && !problem.threshold && !variant.search && { threshold: null }),
      },
    };
  if (!['delay', 'cost', 'growth'].includes(problem.kind)) return { id: 'mend' };
  if (problem.kind === 'growth' && !cause) return { id: 'find-memory' };
  if (!canProfile(trial) && !header.conditions.isFresh) return { id: 'start-server' };
  if (wasProfiled || !canProfile(trial)) return { id: cause ? 'profile-elsewhere' : 'cannot-tell' };
  const count = problem.step && {
    'no-of-connection': problem.step.clients,
    ...(trial.stored.role === 'hold' && { duration: `${trial.stored.params.durationMs}ms` }),
  };
  return { id: 'profile', command: 'run', changes: { ...alone(variant), ...count, profile: true } };
}

/**
 * One variant of a run, once, and without the gates that need the others.
 * @param {Variant} variant
 * @returns {Changes}
 */
function alone({ run: { header }, params }) {
  const threshold = optionsOf(header).threshold?.filter((text) => !/baseline/i.test(text)) ?? null;
  return { ...narrowTo(header, params), threshold, baseline: null, 'abort-on-fail': null, repeat: null };
}

/**
 * A search moves the count itself, so it takes one -n and no stages.
 * @param {Variant} variant
 * @param {number} [clients] where it should start
 * @returns {Changes}
 */
const toSearch = (variant, clients = variant.params.connections) => ({
  ...alone(variant),
  ...(variant.params.stages && { stage: null, stay: null }),
  ...(variant.params.stages && variant.params.restartAtMs && { duration: `${variant.params.durationMs}ms` }),
  'no-of-connection': Math.max(2, clients),
  profile: null,
});

/** @type {(variant: Variant, tweak: string) => Step} */
function tryTweak(variant, tweak) {
  const own = variant.params.tweak ?? 'stock';
  const { conditions, command } = variant.run.header;
  const changes = {
    ...alone(variant),
    tweak: `${own},${own === 'stock' ? tweak : `${own}+${tweak}`}`,
    profile: null,
  };
  return {
    id: 'try-tweak',
    variant,
    tweak,
    ...(conditions.isFresh && command !== 'diagnose' && { changes }),
  };
}

/** @type {(variant: Variant) => Step} lifts whichever ceiling ended its search */
function searchFurther({ run: { header }, search }) {
  const { clients, limitedBy } = /** @type {NonNullable<typeof header.ceiling>} */ (header.ceiling);
  if (search?.limit) return relieveTester(search.limit.trial, search.limit.trial.periods.act);
  if (limitedBy === 'generator') return { id: 'raise-ulimit' };
  const asked = Number(optionsOf(header)['max-connections'] ?? findOption('max-connections')?.fallback);
  if (clients < asked) return { id: 'add-users' };
  return {
    id: 'search-higher',
    changes: { 'no-of-connection': clients, 'max-connections': REACH * clients },
  };
}

/** @type {(variant: Variant, judged: JudgedRuns) => Step} */
function afterPassing(variant, { variants, thresholds }) {
  const { trial, params, baseline, run } = variant;
  if (trial.leak?.verdict === 'unclear' && trial.figures.retention?.basis && !params.stages)
    return {
      id: 'run-longer',
      variant,
      changes: { duration: `${Math.ceil((LONGER * Number(params.durationMs)) / 1000)}s` },
    };
  if (thresholds.some((result) => result.baseline)) return { id: 'change-nothing' };
  const tweak = run.header.protocol.tweaks.roomUpdates;
  const isQuadratic = Number(trial.figures.roomUpdates.exponent) >= EXPONENT.quadratic && trial.isMostlyJoins;
  if (variants.length === 1 && tweak && isQuadratic && params.tweak === 'stock')
    return { ...tryTweak(variant, tweak), id: 'compare-tweak' };
  const pair = baseline &&
    baseline.params.tweak !== params.tweak && { tweak: `${baseline.params.tweak},${params.tweak}` };
  return { id: 'capacity', variant, command: 'capacity', changes: { ...toSearch(variant), ...pair } };
}
