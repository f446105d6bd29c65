/** The trials of a run that has a threshold on the baseline: those that were planned, and more while it cannot tell. */
import { interleave } from '../../plan/sweep.js';
import { parseThresholds } from '../../plan/thresholds.js';
import { isFailure } from '../judge/problems.js';
import { MOST_GATE_REPEATS } from '../rules.js';
import { judgeRelative } from './relative.js';
import { groupVariants } from './variants.js';

/**
 * @param {import('../../record/stored-run.js').StoredRun} run it gains a trial after each yield
 * @returns {Generator<{ params: import('../../public.js').Params }>}
 */
export function* gateTrials(run) {
  const { variants, conditions } = run.header;
  for (const [at, params] of interleave(variants, MOST_GATE_REPEATS * conditions.repeat).entries()) {
    const isExtraRound = at >= conditions.repeat * variants.length && at % variants.length === 0;
    if (isExtraRound && !couldChange(run)) return;
    yield { params };
  }
}

/**
 * Whether more trials could change the outcome. They cannot mend a failure that is certain, or add to a stored baseline.
 * @param {import('../../record/stored-run.js').StoredRun} run
 */
function couldChange(run) {
  const { thresholds, scenario, baseline } = run.header;
  const { absolute, relative } = parseThresholds(thresholds, scenario);
  const { variants } = groupVariants([run], () => absolute);
  const results = judgeRelative(variants, relative, baseline);
  const hasFailed =
    results.some(({ passed, isOpen }) => !passed && !isOpen) ||
    variants.some(({ trials }) => trials.some(({ problems }) => problems.some(isFailure)));
  return (
    !hasFailed &&
    results.some((result) => result.isOpen && (!baseline || Number(result.baseline?.trials[0]) > 1))
  );
}
