/** `--abort-on-fail`: listens to a run's entries, and says when a threshold is past saving. */
import { printable } from '../../base/format.js';
import { parseThresholds } from '../../plan/thresholds.js';
import { addLine, startRun } from '../../record/stored-run.js';
import { CLOSE, isOverwhelming } from '../search/repeats.js';
import { Outlook } from './forecast.js';
import { judge } from './thresholds.js';
import { analyseTrial } from '../measure/trial.js';

/** @typedef {import('../../record/schema.js').Entry<'abort'>} Abort */

/**
 * @param {import('../../plan/plan.js').Plan} plan
 * @param {import('../../record/schema.js').Entry<'run'>} header
 * @returns {(line: import('../../record/schema.js').Line) => Abort | undefined} it answers at most once in a trial
 */
export function watchThresholds(plan, header) {
  const { command, settings, scenario, variants } = plan;
  const { absolute: thresholds } = parseThresholds(settings.thresholds, scenario);
  const isSearch = command !== 'run';
  const run = startRun('', header);
  /** @type {Outlook | null} */
  let outlook = null;
  let trial = 0;

  /** @param {Outlook} current */
  function lostSoFar(current) {
    for (const threshold of thresholds) {
      // A search takes another look at a count that only just fails, so only one that it would not is cut short.
      const leeway = isSearch ? 1 + (threshold.operator.startsWith('>') ? -CLOSE : CLOSE) : 1;
      const value = current.lost(threshold, leeway * threshold.limit);
      if (value !== null && (!isSearch || isOverwhelming(current.tally.timers, threshold)))
        return { trial, threshold: printable(threshold.expression), value, atMs: current.tally.atMs };
    }
  }

  /** A threshold must hold in every trial, so no later trial can make up for this one. */
  function brokenAtEnd() {
    const finished = analyseTrial(run.trials[0], run.header, '');
    const { status } = finished.summary;
    for (const threshold of thresholds) {
      const { passed, value } = judge([finished], threshold);
      // That a trial which failed has too little of something, or no data, is not the threshold's doing.
      const isTelling =
        status === 'complete' || (status === 'failed' && value !== null && value >= threshold.limit);
      if (!passed && isTelling)
        return { trial, threshold: printable(threshold.expression), value, atMs: null };
    }
  }

  return (line) => {
    if (line.type === 'trial') {
      trial = line.trial;
      run.trials.length = 0;
      outlook = line.role === 'profile' ? null : new Outlook({ ...settings, params: line.params, scenario });
    }
    if (!outlook) return;
    const hasSuccessor = !isSearch && trial < settings.repeat * variants.length;
    if (hasSuccessor) addLine(run, line);
    outlook.add(line);
    const abort =
      line.type === 'tick'
        ? lostSoFar(outlook)
        : line.type === 'trialEnd' && hasSuccessor
          ? brokenAtEnd()
          : undefined;
    if (abort) outlook = null;
    return abort;
  };
}
