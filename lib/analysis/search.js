import { parseThreshold } from '../plan/thresholds.js';
import { nextCount, stepsOf } from './capacity.js';
import { analyseAndJudge } from './variants.js';

/** @typedef {import('../public.js').Params} Params */

/**
 * Yields one trial at a time, each chosen from the trials before it.
 * @param {import('../record/stored-run.js').StoredRun} run it gains a trial after each yield
 * @param {Params[]} variants
 * @returns {Generator<{ params: Params }>}
 */
export function* searchCapacity(run, variants) {
  const { header } = run;
  const thresholds = header.thresholds.map((expression) => parseThreshold(expression, header.scenario));
  for (const variant of variants) {
    /** @type {import('./variants.js').JudgedTrial[]} */
    const tried = [];
    const next = () =>
      nextCount(stepsOf(tried, thresholds, header), variant.connections, Number(header.ceiling?.clients));
    for (let connections = next(); connections; connections = next()) {
      yield { params: { ...variant, connections } };
      tried.push(analyseAndJudge(run.trials[run.trials.length - 1], header, '', thresholds));
    }
  }
}
