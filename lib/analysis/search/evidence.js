/** What the experiments read from their trials. */
import { isFailure } from '../judge/problems.js';
import { roleOf } from '../measure/metric.js';

/** @typedef {import('../judge/trial.js').JudgedTrial} JudgedTrial */

/** @param {JudgedTrial} trial what fails it, or would if it went on. A part of the load may give a timer no data */
export const gravestOf = ({ problems }) =>
  problems.find((problem) => (isFailure(problem) || problem.id === 'climbing') && problem.id !== 'no-data');

/** @param {JudgedTrial} trial */
export const passes = (trial) => trial.figures.status === 'complete' && !gravestOf(trial);

/**
 * The slowest of the timers that a person waits on in a period.
 * @param {JudgedTrial} trial
 * @param {'join' | 'act'} period
 */
export function slowestIn(trial, period) {
  const role = period === 'join' || trial.hasRejoins ? ['join', 'main'] : ['main'];
  const all = Object.entries(trial.figures.latencyMs).flatMap(([timer, latency]) =>
    latency && role.includes(roleOf(trial, timer)) && (period === 'act' || trial.joinTimers.has(timer))
      ? { timer, ...latency }
      : [],
  );
  return all.sort((a, b) => b.p95 - a.p95).at(0);
}
