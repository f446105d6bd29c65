/** What fails a trial without any threshold. */
import { isOfClass } from '../../base/error-codes.js';
import { measurePeriod } from '../measure/utilisation.js';
import { FROZEN_MS, SERVER_CORES } from '../rules.js';
import { JOIN_STEPS } from './onset.js';
import { createProblem, excuse } from './problems.js';

/** @typedef {import('./trial.js').ObservedTrial} ObservedTrial */
/** @typedef {import('./problems.js').Problem} Problem */

/**
 * @param {import('../measure/errors.js').CountedError} error
 * @param {ObservedTrial} trial
 */
export function problemOfError(error, trial) {
  const { stored, periods } = trial;
  const isOfJoins = stored.connections.some(
    (join) => join.error?.stage === error.stage && join.error.code === error.code,
  );
  const isOfReturn = error.stage === 'return';
  const period =
    (isOfReturn && trial.storm) ||
    (isOfJoins || stored.phases.act === undefined ? periods.join : periods.act);
  // Before any client has started, a timeout is not the load's doing.
  const isLate = isOfClass(error, 'late') && stored.connections.length > 0;
  const id = isOfReturn
    ? 'not-back'
    : isLate
      ? 'timeouts'
      : error.stage === 'stay'
        ? 'dropped'
        : JOIN_STEPS.includes(error.stage)
          ? 'refused'
          : 'errors';
  return {
    ...createProblem(
      id,
      'failure',
      { kind: isLate ? 'delay' : 'error', period, error, value: error.count },
      trial,
    ),
    error,
  };
}

/**
 * @param {ObservedTrial} trial
 * @param {ReturnType<typeof problemOfError>[]} errors the commonest first
 * @returns {Problem[]}
 */
export function findFaults(trial, errors) {
  const { stored, figures, periods } = trial;
  const { clients, messages, rosters, status } = figures;
  const { failure } = stored.end ?? {};
  const ending = errors.find(({ error }) => error.stage === failure?.stage && error.code === failure.code);
  const commonest = errors.find((each) => each !== ending);
  // A trial that gave up on its joins did so because of their errors.
  const { kind, cause } = (failure?.code === 'NO_PROGRESS' && commonest) || ending || {};

  /** @type {(id: string, kind: Problem['kind'], value: number | undefined, isExcused?: boolean) => Problem | false} */
  const counted = (id, kind, value, isExcused) => {
    if (!value) return false;
    const problem = createProblem(id, 'failure', { kind, period: periods.act, value }, trial);
    return isExcused ? excuse(problem) : problem;
  };
  // What was sent to a client that dropped is part of that one fault.
  const goneShare = (clients.dropped + clients.failed - trial.failedJoins) / clients.joined;
  return [
    ending ? /** @type {Problem} */ ({ ...ending, id: 'stopped', kind, cause }) : findFreeze(trial),
    figures.errorRate && commonest,
    status === 'complete' && counted('queued', 'delay', messages?.queued),
    counted(
      'lost',
      'missing',
      messages?.lost,
      stored.givenUp.includes('messages') || Number(messages?.lossRate) <= goneShare,
    ),
    counted(
      'rosters',
      'missing',
      rosters?.wrong,
      stored.givenUp.includes('rosters') || rosters?.wrong === trial.racedRosters,
    ),
  ].flatMap((fault) => fault || []);
}

/** @param {ObservedTrial} trial */
function findFreeze(trial) {
  const { samples, phases, end } = trial.stored;
  // While we were suspended ourselves, the server's silence says nothing.
  if (end?.suspendedMs) return null;
  const [period] = samples
    .filter(
      ({ atMs, loopDelayMs }) => Number(loopDelayMs) >= FROZEN_MS.idle && atMs <= (phases.end ?? Infinity),
    )
    .map(({ atMs, loopDelayMs }) =>
      measurePeriod(trial.stored, 'stalled', [atMs - Number(loopDelayMs), atMs], Number(loopDelayMs)),
    )
    .filter(({ serverCores, slowestMs, fromMs, toMs }) => {
      // A server that works through a backlog uses the CPU, and goes on sending meanwhile.
      const read = trial.generator
        .filter(({ atMs }) => atMs >= fromMs && atMs <= toMs)
        .map(({ bytesRead }) => bytesRead);
      const isSilent = 2 * new Set(read).size <= read.length + 1;
      return isSilent || Number(serverCores) < SERVER_CORES.idle || slowestMs >= FROZEN_MS.working;
    })
    .sort((a, b) => b.slowestMs - a.slowestMs);
  return (
    period && createProblem('frozen', 'failure', { kind: 'delay', period, value: period.slowestMs }, trial)
  );
}
