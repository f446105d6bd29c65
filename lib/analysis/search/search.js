/** The trials of `capacity` and `diagnose`, one at a time, each chosen from those before it. */
import { parseThresholds } from '../../plan/thresholds.js';
import { tweakFor } from '../judge/remedy.js';
import { judgeTrial } from '../judge/trial.js';
import { CLOSE, REACH, RESOLUTION } from '../rules.js';
import { concludeSearch, isAboutSpeed, nextCount, stepsOf } from './capacity.js';

/** @typedef {import('../../public.js').Params} Params */
/** @typedef {import('../../record/stored-run.js').StoredRun} StoredRun */
/** @typedef {{ params: Params, role?: import('../../record/schema.js').Entry<'trial'>['role'] }} Next */
/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */

/**
 * @param {StoredRun} run it gains a trial after each yield
 * @param {Params} variant
 */
function openSearch(run, variant) {
  const { header } = run;
  const thresholds = parseThresholds(header.thresholds, header.scenario).absolute;
  /** @type {JudgedTrial[]} */
  const tried = [];

  /**
   * @param {number} connections
   * @param {Next['role']} [role]
   * @returns {Generator<Next, JudgedTrial>}
   */
  function* attempt(connections, role) {
    yield { params: { ...variant, connections }, role };
    tried.push(judgeTrial(run.trials[run.trials.length - 1], header, thresholds));
    return tried[tried.length - 1];
  }

  /**
   * @param {{ ceiling?: number, resolution?: number }} [bounds]
   * @returns {Generator<Next, import('./capacity.js').Search>}
   */
  function* narrow({ ceiling = Infinity, resolution } = {}) {
    const next = () =>
      nextCount(
        stepsOf(tried, header),
        variant.connections,
        Math.min(ceiling, Number(header.ceiling?.clients)),
        resolution,
      );
    for (let connections = next(); connections; connections = next()) yield* attempt(connections);
    return concludeSearch(tried, { header, status: 'complete' });
  }
  return { attempt, narrow };
}

/**
 * @param {StoredRun} run
 * @param {Params[]} variants
 * @returns {Generator<Next>}
 */
export function* searchCapacity(run, variants) {
  for (const variant of variants) yield* openSearch(run, variant).narrow();
}

/**
 * Finds the capacity, profiles the first count that fails, and searches again under the tweak that this calls for.
 * @param {StoredRun} run
 * @param {Params} variant
 * @param {boolean} canProfile
 * @returns {Generator<Next>}
 */
export function* diagnose(run, variant, canProfile) {
  const own = openSearch(run, variant);
  const { limit, highest } = yield* own.narrow({ resolution: RESOLUTION.diagnose });
  if (!limit || !isAboutSpeed(limit) || !canProfile) return;

  let { diagnosis } = yield* own.attempt(limit.clients, 'profile');
  // The first count that fails may only just do so. A higher one shows the cause more plainly.
  if (diagnosis?.cause === 'none' && highest > limit.clients)
    ({ diagnosis } = yield* own.attempt(highest, 'profile'));

  const tweak =
    diagnosis && run.header.conditions.isFresh && tweakFor(diagnosis, variant, run.header.protocol);
  if (!tweak) return;
  const base = variant.tweak && variant.tweak !== 'stock' ? `${variant.tweak}+` : '';
  const tweaked = openSearch(run, { ...variant, tweak: base + tweak, connections: 2 * limit.clients });
  const bounds = { ceiling: REACH * limit.clients, resolution: RESOLUTION.diagnose };
  const found = yield* tweaked.narrow(bounds);
  // A count that only just passed may fail on another day, so a tweak is promised to hold less.
  const spared = Math.floor(found.clients * (1 - CLOSE));
  if (spared < limit.clients) return;
  yield* tweaked.attempt(spared, 'margin');
  yield* tweaked.narrow(bounds);
}
