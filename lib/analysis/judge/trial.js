/**
 * The one judgement of a trial, as data. The exit code, JUnit, the search and every sentence read its list of
 * problems, so they cannot disagree.
 */
import { isOfClass } from '../../base/error-codes.js';
import { profileDuring } from '../measure/profile-period.js';
import { measureTrial } from '../measure/trial.js';
import { LEAK_FLOORS } from '../rules.js';
import { blame } from './blame.js';
import { findClimbs } from './climbing.js';
import { diagnoseTrial } from './diagnosis.js';
import { findFaults, problemOfError } from './faults.js';
import { isGeneratorLimited } from './limits.js';
import { findOnset } from './onset.js';
import { applyThresholds } from './problems.js';
import { judgeRetention } from './retention.js';
import { addWarnings } from './warnings.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/** @typedef {ReturnType<typeof observe>} ObservedTrial */
/** @typedef {ReturnType<typeof judgeTrial>} JudgedTrial */

/**
 * What a cause may take its evidence from.
 * @param {import('../measure/trial.js').MeasuredTrial} measured
 * @param {Threshold[]} thresholds
 */
function observe(measured, thresholds) {
  const { figures, periods, stored } = measured;
  const isTesterLimited =
    [...Object.values(periods), ...(measured.storm ? [measured.storm] : [])].some(isGeneratorLimited) ||
    figures.errors.some((error) => isOfClass(error, 'exhausted'));
  const floor = LEAK_FLOORS[stored.live.length > 0 ? 'live' : 'resident'];
  const leak = figures.retention && judgeRetention(figures.retention.growth, floor);
  const judged = { isTesterLimited, isLeak: leak?.verdict === 'leak' };
  const ofJoins = { ...judged, joinsMs: stored.phases.joined };
  const diagnosis = diagnoseTrial(measured, stored.phases.act === undefined ? ofJoins : judged);
  const hasTwoPeriods =
    stored.profile &&
    figures.status === 'complete' &&
    periods.join !== periods.act &&
    stored.phases.act !== undefined &&
    !stored.restart &&
    !measured.hasRejoins;
  const [joining, acting] = /** @type {const} */ (['join', 'act']).map((period) =>
    hasTwoPeriods
      ? diagnoseTrial(profileDuring(measured, period), period === 'join' ? ofJoins : judged)
      : diagnosis,
  );
  return {
    ...{ ...measured, thresholds, isTesterLimited, leak, diagnosis },
    /** @type {Record<string, typeof diagnosis>} by period, since joining and traffic may each have an illness of their own */
    diagnoses: { joining, acting, leaving: null },
    climbs: findClimbs({ ...measured, thresholds }),
    /** @type {Record<string, import('./blame.js').Reading | undefined>} what a search went on to find out about it */
    experiments: {},
    onset: stored.params.stages && findOnset({ ...measured, thresholds }),
  };
}

/**
 * @param {StoredTrial} stored
 * @param {Header} header
 * @param {Threshold[]} thresholds
 */
export function judgeTrial(stored, header, thresholds) {
  const trial = observe(measureTrial(stored, header), thresholds);
  const errors = trial.figures.errors.map((error) => problemOfError(error, trial));
  const period = trial.periods[stored.phases.act === undefined ? 'join' : 'act'];
  const problems = addWarnings(applyThresholds(findFaults(trial, errors), trial), trial);
  return {
    ...trial,
    /** @type {ObservedTrial['diagnosis']} that of the period in which it was slow, so that a report has one set of shares */
    diagnosis:
      problems.find(({ cause }) => cause?.evidence.diagnosis)?.cause?.evidence.diagnosis ?? trial.diagnosis,
    /** One problem for each kind of error. */
    errors,
    /** The gravest first. */
    problems,
    /** What the profile found, whether or not it has become a problem yet. */
    bottleneck: /** @type {const} */ (['cost', 'delay'])
      .map((kind) => blame({ kind, period }, trial))
      .find((cause) => cause?.evidence.diagnosis),
  };
}
