/** `--abort-on-fail`: listens to a run's entries, and says when a threshold is past saving. */
import { printable } from '../../base/format.js';
import { groupsOf } from '../../plan/reading.js';
import { parseThresholds } from '../../plan/thresholds.js';
import { addLine, startRun } from '../../record/stored-run.js';
import { CLOSE } from '../rules.js';
import { isOverwhelming } from './repeats.js';
import { Forecast } from './forecast.js';
import { judge } from './thresholds.js';
import { measureTrial } from '../measure/trial.js';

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
  /** @type {Forecast | null} */
  let forecast = null;
  let trial = 0;

  /** @param {Forecast} current */
  function lostSoFar(current) {
    for (const threshold of thresholds) {
      // A search repeats a count that only just fails, so only one that it would not is cut short.
      const leeway = isSearch ? 1 + (threshold.operator.startsWith('>') ? -CLOSE : CLOSE) : 1;
      const value = current.lost(threshold, leeway * threshold.limit);
      if (value !== null && (!isSearch || isOverwhelming(current.tally.timers, threshold)))
        return { trial, threshold: printable(threshold.expression), value, atMs: current.tally.atMs };
    }
  }

  /** A threshold must hold in every trial, so no later trial can make up for this one. */
  function brokenAtEnd() {
    const finished = measureTrial(run.trials[0], run.header);
    const { status } = finished.figures;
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
      // A count that is held for long, or sends faster than was asked, is always given up once it is lost.
      const isWatched = line.role ? ['hold', 'pace'].includes(line.role) : settings.abortOnFail;
      const groups = groupsOf(header.conditions?.reading, line.params);
      forecast = isWatched ? new Forecast({ ...settings, params: line.params, scenario, groups }) : null;
    }
    if (!forecast) return;
    const hasSuccessor = !isSearch && trial < settings.repeat * variants.length;
    if (hasSuccessor) addLine(run, line);
    forecast.add(line);
    const abort =
      line.type === 'tick'
        ? lostSoFar(forecast)
        : line.type === 'trialEnd' && hasSuccessor
          ? brokenAtEnd()
          : undefined;
    if (abort) forecast = null;
    return abort;
  };
}
