/** What is wrong in a trial without failing it. */
import { roleOf } from '../measure/metric.js';
import { measurePeriod } from '../measure/utilisation.js';
import { COSTLY, MOST_OF_THE_LOAD, ONE_PROCESS, SLOW_MS, STORM_MS } from '../rules.js';
import { isGeneratorLimited, isServerBusy } from './limits.js';
import { createProblem, periodOfTimer } from './problems.js';

/** @typedef {import('./trial.js').ObservedTrial} ObservedTrial */
/** @typedef {import('./problems.js').Problem} Problem */

/**
 * @param {Problem[]} graver
 * @param {ObservedTrial} trial
 * @returns {Problem[]} those, and the warnings after them
 */
export function addWarnings(graver, trial) {
  const { figures, periods, stored, onset } = trial;
  /** @type {(id: string, symptom: Partial<import('./problems.js').Symptom>) => Problem} */
  const warn = (id, symptom) =>
    createProblem(id, 'warning', { kind: 'other', period: periods.act, ...symptom }, trial);

  const problems = [
    ...graver,
    trial.leak?.verdict === 'leak' &&
      warn('leak', { kind: 'growth', value: figures.retention?.bytesPerVisit }),
    trial.storm &&
      Number(figures.restart?.stormMs) > STORM_MS &&
      !graver.some(({ id }) => id === 'storm') &&
      warn('storm', { kind: 'delay', period: trial.storm, value: figures.restart?.stormMs }),
    ...slowTimers(trial)
      .filter(([timer]) => !graver.some((problem) => problem.timer === timer))
      .map(([timer, value]) =>
        warn('slow', { kind: 'delay', period: periodOfTimer(trial, timer), timer, value, limit: SLOW_MS }),
      ),
  ].flatMap((problem) => problem || []);
  const { latency, queue, memory } = trial.climbs;
  if (latency && !problems.some(({ timer }) => timer === latency.figure))
    problems.push(warn('climbing', { kind: 'delay', timer: latency.figure, climb: latency }));
  const growth = memory ?? queue;
  if (growth && trial.leak?.verdict !== 'leak')
    problems.push(warn('climbing', { kind: 'growth', climb: growth }));
  const first =
    onset &&
    problems.find(
      ({ id, timer, error }) =>
        ({ slow: timer === onset.sign.timer, errors: error, loss: id === 'lost' })[onset.sign.kind],
    );
  if (first) first.onset = onset;

  const limited =
    [periods.act, periods.join].find(isGeneratorLimited) ?? (stored.end?.suspendedMs && periods.join);
  const isTold = problems.some(
    ({ kind, period }) => kind === 'delay' && (period === limited || stored.end?.suspendedMs),
  );
  const busiestShare = shareOfBusiest(trial);
  return [
    ...problems,
    limited && !isTold && warn('tester-limited', { kind: 'delay', period: limited }),
    isBehind(trial) && warn('behind', { kind: 'delay' }),
    figures.upgrades?.failed && warn('upgrades', { value: figures.upgrades.failed }),
    busiestShare >= ONE_PROCESS.share && warn('one-process', { value: busiestShare }),
    figures.messages?.duplicated && warn('duplicates', { value: figures.messages.duplicated }),
    isRoomless(trial) && warn('no-room', {}),
  ].flatMap((problem) => problem || []);
}

/**
 * @param {ObservedTrial} trial
 * @returns {[timer: string, p95: number][]} the one that turned slow first under stages, and then the slowest first
 */
function slowTimers(trial) {
  const { figures, thresholds, onset } = trial;
  const first = onset?.sign.timer;
  /** @type {[string, number][]} */
  const all = [...trial.timers].map(([timer, readings]) => [timer, readings.percentile(95)]);
  const slow = all.filter(([timer, p95]) => {
    const role = roleOf(trial, timer);
    if (timer === first || thresholds.some((each) => each.timer === timer)) return false;
    return role === 'join'
      ? !figures.params.channel && (figures.slowFromClients || p95 > SLOW_MS)
      : role === 'main' && p95 > SLOW_MS;
  });
  return [...all.filter(([timer]) => timer === first), ...slow.sort((a, b) => b[1] - a[1])];
}

/** @param {ObservedTrial} trial */
function isBehind({ figures, periods, hasSkipped }) {
  const { asked, achieved } = figures.rates.messages;
  return (
    asked &&
    achieved !== null &&
    (hasSkipped || (isServerBusy(periods.act) && achieved < MOST_OF_THE_LOAD * asked))
  );
}

/** @param {ObservedTrial} trial 0 where there was too little to spread over several processes */
function shareOfBusiest({ stored: { samples }, figures }) {
  const { busiestCpuSeconds, processes } = samples.at(-1) ?? {};
  const total = Number(figures.server.cpuSeconds);
  const isTelling =
    Number(processes) > 1 &&
    figures.clients.joined >= ONE_PROCESS.clientsEach * Number(processes) &&
    total >= ONE_PROCESS.cpuSeconds;
  return isTelling
    ? Math.min(1, (Number(busiestCpuSeconds) - (samples[0].busiestCpuSeconds ?? 0)) / total)
    : 0;
}

/** @param {ObservedTrial} trial */
const isRoomless = ({ figures, growth, header }) =>
  header.protocol.has.includes('rooms') &&
  figures.status === 'complete' &&
  figures.clients.joined > 1 &&
  figures.roomUpdates.messages === 0 &&
  growth.neededUpdates === 0 &&
  !figures.params.roomSize &&
  figures.params.rooms !== 'new' &&
  !figures.rosters;

/**
 * Whether the server is flat out while its clients join, or while they leave, at a high cost for each. That limits
 * how fast they can come and go, though no single one of them is slow.
 * @param {ObservedTrial} trial
 * @param {'costly-joins' | 'costly-leaves'} id
 */
export function findCostly(trial, id) {
  const { stored, figures, periods } = trial;
  const period =
    id === 'costly-joins'
      ? periods.join
      : measurePeriod(stored, 'leaving', [stored.phases.end ?? Infinity, stored.phases.left ?? 0], 0);
  const lengthMs = period.toMs - period.fromMs;
  const value = lengthMs / figures.clients.joined;
  if (
    !(lengthMs >= COSTLY.forMs && value >= COSTLY.msEach) ||
    stored.params.rate ||
    figures.errors.length > 0
  )
    return null;
  const problem = createProblem(id, 'warning', { kind: 'delay', period, value }, trial);
  return problem.cause?.side === 'server' ? problem : null;
}
