/** The trials of `capacity` and `diagnose`, one at a time, each chosen from those before it. */
import { parseThresholds } from '../../plan/thresholds.js';
import { isServerBusy } from '../judge/limits.js';
import { canProfile, tweakFor } from '../judge/remedy.js';
import { judgeTrial } from '../judge/trial.js';
import { CLOSE, HOLD_RETREATS, REACH, RESOLUTION } from '../rules.js';
import { concludeSearch, progressOf } from './capacity.js';
import { EXPERIMENTS } from './experiments.js';
import { bounds, isAboutSpeed, nextCount } from './steps.js';

/** @typedef {import('../../public.js').Params} Params */
/** @typedef {import('../../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {Omit<import('../../record/schema.js').Entry<'trial'>, 'trial' | 'shards'>} Next */
/** @typedef {import('./steps.js').Step} Step */
/** @typedef {import('./experiments.js').Change & Pick<Next, 'role' | 'experiment'>} Attempt */

/** One variant's search. Each generator yields trials, and the run has gained that trial when it goes on. */
class VariantSearch {
  /** @type {import('../judge/trial.js').JudgedTrial[]} */
  #tried = [];
  #run;
  #start;

  /**
   * @param {StoredRun} run
   * @param {Next} start what every trial of it has in common
   */
  constructor(run, start) {
    this.#run = run;
    this.#start = start;
    this.progress = progressOf([], run.header);
  }

  get answer() {
    return concludeSearch(this.#tried, { header: this.#run.header, status: 'complete' });
  }

  /** @param {Attempt} attempt */
  *attempt({ params, ...rest }) {
    const { header, trials } = this.#run;
    const { params: paced, warmUp = this.#start.warmUp } = this.progress.change;
    yield { ...this.#start, warmUp, ...rest, params: { ...this.#start.params, ...paced, ...params } };
    const trial = judgeTrial(
      trials[trials.length - 1],
      header,
      parseThresholds(header.thresholds, header.scenario).absolute,
    );
    this.#tried.push(trial);
    this.progress = progressOf(this.#tried, header);
    return trial;
  }

  /**
   * @param {number} resolution
   * @param {number} [most]
   */
  *narrow(resolution, most = Infinity) {
    for (;;) {
      const failed = this.progress.steps.findLast(
        ({ outcome, isSettled }) => outcome === 'failed' && isSettled,
      );
      if (failed) yield* this.examine(failed, true);
      const { steps, ceiling, experiments } = this.progress;
      const { held, broke } = bounds(steps);
      // Where a cap is known, it and the count above it are all that is left to try.
      const cap = experiments.known['let-some-leave']?.isYes
        ? experiments.known['join-slower']?.admitted
        : NaN;
      const top = Math.min(most, ceiling.clients);
      const next = nextCount(steps, this.#start.params.connections, top, resolution);
      const isOpen = steps.some(({ isSettled, outcome }) => !isSettled || outcome === 'void');
      const connections =
        (!isOpen && [cap, cap + 1].find((count) => count > held && count < broke && count <= top)) || next;
      if (!connections) return;
      yield* this.attempt({ params: { connections } });
    }
  }

  /**
   * Runs each experiment that a failure calls for, once in a search.
   * @param {Step} step
   * @param {boolean} isEarly
   */
  *examine({ problem, trial, limitedBy }, isEarly) {
    if (
      !problem ||
      limitedBy === 'generator' ||
      problem.cause?.id === 'link' ||
      problem.period === trial.storm
    )
      return;
    const period = problem.period === trial.periods.join ? 'join' : 'act';
    for (const [id, experiment] of Object.entries(EXPERIMENTS)) {
      const {
        experiments: { all, known },
        ceiling,
      } = this.progress;
      /** @type {import('./experiments.js').Subject} */
      const subject = { trial, period, known };
      if (
        Boolean(experiment.isEarly) !== isEarly ||
        all.some((each) => each.id === id) ||
        !experiment.applies(subject, problem)
      )
        continue;
      const changes = experiment.run(subject, ceiling.clients);
      for (let next = changes.next(); !next.done;) {
        const { params, isProfiled, ...rest } = next.value;
        next = changes.next(
          yield* this.attempt({
            ...{ ...rest, role: 'experiment', experiment: { id, of: trial.stored.trial, period } },
            params: { ...trial.stored.params, restartAtMs: null, ...params },
            isProfiled: isProfiled && canProfile(trial),
          }),
        );
      }
    }
  }

  /** @param {number} clients are held for the stated time and, if they fail, fewer are */
  *hold(clients) {
    const { holdMs = 0 } = this.#run.header.conditions;
    const { durationMs, transferBytes } = this.#start.params;
    if (transferBytes || holdMs <= Number(durationMs)) {
      if (clients > 0 && clients < this.answer.clients)
        yield* this.attempt({ params: { connections: clients }, role: 'margin' });
      return;
    }
    for (const connections of new Set([1, ...HOLD_RETREATS].map((share) => Math.floor(share * clients)))) {
      if (connections === 0) return;
      do yield* this.attempt({ params: { connections, durationMs: holdMs }, role: 'hold' });
      while (!this.progress.holds.at(-1)?.isSettled);
      if (this.progress.holds.at(-1)?.outcome !== 'failed') return;
    }
  }
}

/**
 * @param {StoredRun} run it gains a trial after each yield
 * @param {Params[]} variants
 * @returns {Generator<Next>}
 */
export function* searchCapacity(run, variants) {
  for (const [variant, params] of variants.entries()) {
    const search = new VariantSearch(run, { params, variant });
    yield* search.narrow(RESOLUTION.capacity);
    yield* search.hold(search.answer.clients);
  }
}

/** A count that only just passed on a busy server, or at a full queue, may fail on another day. */
const withMargin = (/** @type {number} */ clients) => Math.floor(clients * (1 - CLOSE));

/**
 * Finds the capacity and holds it, finds out why more fail, and searches again under the tweak that this calls for.
 * @param {StoredRun} run it gains a trial after each yield
 * @param {Params} params
 * @returns {Generator<Next>}
 */
export function* diagnose(run, params) {
  const own = new VariantSearch(run, { params, variant: 0 });
  yield* own.narrow(RESOLUTION.diagnose);
  const first = own.answer;
  const { period: where } = (first.limit && isAboutSpeed(first.limit) && first.limit.problem) || {};
  const isAtEdge = where && (where.name === 'acting' || isServerBusy(where));
  yield* own.hold(
    isAtEdge && run.header.conditions.holdMs ? withMargin(first.clients) || first.clients : first.clients,
  );
  const { limit, steps, answer } = own.answer;
  if (!limit?.problem || !isAboutSpeed(limit)) {
    // A leak need not limit the count, and only a profile shows what holds the memory.
    if (answer?.trial.leak?.verdict === 'leak' && canProfile(answer.trial))
      yield* own.attempt({ params: answer.trial.stored.params, role: 'profile' });
    return;
  }

  // The first count that fails may only just do so. One that is higher shows the same problem more plainly.
  const { period } = limit.problem;
  const [plain = limit] = steps
    .filter(
      (step) =>
        isAboutSpeed(step) &&
        step.problem?.period.name === period.name &&
        step.trial.stored.role === limit.trial.stored.role,
    )
    .filter(({ clients }) => !limit.trial.stored.role && clients <= 2 * limit.clients)
    .sort((a, b) => b.clients - a.clients);
  if (canProfile(plain.trial)) {
    // A profile across a restart is that of the new server, so it shows the return and not what came before.
    const { params: failed } = plain.trial.stored;
    const restartAtMs = period.name === 'returning' ? failed.restartAtMs : null;
    yield* own.attempt({ params: { ...failed, restartAtMs }, role: 'profile' });
  }
  yield* own.examine(plain, false);

  const cause = own.answer.limit?.problem?.cause;
  const diagnosis = cause?.evidence.diagnosis;
  const found = { causeId: cause?.id, trials: run.trials };
  const tweak =
    diagnosis && run.header.conditions.isFresh && tweakFor(diagnosis, params, run.header.protocol, found);
  if (!tweak) return;
  const base = params.tweak && params.tweak !== 'stock' ? `${params.tweak}+` : '';
  const { params: paced, warmUp } = own.progress.change;
  const tweaked = new VariantSearch(run, {
    params: { ...params, ...paced, tweak: base + tweak, connections: 2 * limit.clients },
    variant: 1,
    warmUp,
  });
  yield* tweaked.narrow(RESOLUTION.diagnose, REACH * limit.clients);
  const spared = withMargin(tweaked.answer.clients);
  if (spared >= limit.clients) yield* tweaked.hold(spared);
}
