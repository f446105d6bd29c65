/**
 * Whether a threshold holds at one count of clients, from its repeated trials.
 * A few slow readings may be chance, so it also says whether the repeats so far settle the question.
 */
import { Timer } from '../../record/histogram.js';
import { chanceOfAtLeast } from '../measure/statistics.js';
import { measure } from '../measure/metric.js';
import { CHANCE, CLOSE, REPEATS, SLOW_READINGS } from '../rules.js';
import { holds, judge } from './thresholds.js';
import { timeLastJoins } from '../measure/timeline.js';

/** @typedef {import('../measure/trial.js').MeasuredTrial} MeasuredTrial */
/** @typedef {import('../../plan/thresholds.js').Threshold} Threshold */
/**
 * @typedef {object} Check
 * @property {Threshold} threshold
 * @property {boolean} passed the best answer so far
 * @property {number | null} value
 * @property {boolean} isOfLastJoins the value is that of the last joins, and not of the whole trial
 * @property {boolean} isSettled another repeat could not change the answer, or there have been enough
 * @property {boolean} isThin it passed on too few readings to have shown a slow share
 */

/** A server that turns slow at some count shows it in the very last joins first. */
const LAST_JOINS = [1, 2, 3, 5, 10];
const NOISY_UNITS = ['ms', 'seconds', 'bytes', 'percent'];

/**
 * @param {MeasuredTrial[]} trials
 * @param {Threshold} threshold
 * @param {boolean} isStrict one repeat that clearly fails is enough
 * @returns {Check}
 */
export function checkRepeats(trials, threshold, isStrict) {
  const { statistic = '', timer = '', operator } = threshold;
  const percent = statistic.startsWith('p') ? Number(statistic.slice(1)) : 100;
  const isSampled =
    percent > 0 &&
    percent < 100 &&
    operator.startsWith('<') &&
    trials.every(({ timers }) => timers.has(timer));
  return isSampled
    ? checkPercentile(trials, threshold, percent, isStrict)
    : checkByVote(trials, threshold, isStrict);
}

/** @param {{ chance: number, share: number }} slow the readings over a limit */
const isCertain = ({ chance, share }) => chance < CHANCE.certain && share >= 0.5;

/**
 * Whether so many readings are slow that a search would need no repeat of a broken percentile.
 * @param {Map<string, Timer>} timers
 * @param {Threshold} threshold
 */
export function isOverwhelming(timers, { timer: name = '', statistic = '', limit }) {
  const timer = timers.get(name);
  if (!timer || !/^p(?!100)/.test(statistic)) return true;
  const over = timer.countAbove(limit);
  const allowed = 1 - Number(statistic.slice(1)) / 100;
  return isCertain({ chance: chanceOfAtLeast(over, timer.count, allowed), share: over / timer.count });
}

/** @param {MeasuredTrial} trial the last tenth of its joins, and no fewer than ten, stand for the server at its fullest */
export const lastTenthOf = ({ stored }) => Math.max(10, Math.ceil(stored.connections.length / 10));

/**
 * @param {MeasuredTrial[]} trials
 * @param {Threshold} threshold
 * @param {boolean} isStrict
 * @returns {Check}
 */
function checkByVote(trials, threshold, isStrict) {
  const votes = trials.map((trial) => {
    const whole = { ...judge([trial], threshold), isOfLastJoins: false };
    if (!whole.passed || threshold.unit !== 'ms' || !trial.joinTimers.has(String(threshold.timer)))
      return whole;
    const value = measure({ ...trial, timers: timeLastJoins(trial.stored, lastTenthOf(trial)) }, threshold);
    return value === null || holds(value, threshold) ? whole : { passed: false, value, isOfLastJoins: true };
  });
  const [passes, failures] = [true, false].map((passed) => votes.filter((vote) => vote.passed === passed));
  const winners = failures.length >= (isStrict ? 1 : passes.length) ? failures : passes;
  const { value } = winners[0];
  const isClose =
    NOISY_UNITS.includes(threshold.unit) &&
    value !== null &&
    Math.abs(value - threshold.limit) < CLOSE * threshold.limit;
  const isSettled =
    winners.length > 1 || (isStrict && failures.length > 0) || (votes.length === 1 && !isClose);
  return { threshold, ...winners[0], isSettled, isThin: false };
}

/**
 * Whether the last joins were no slower than as many in a row had been before, from which the server recovered. The
 * count of clients is then not the reason.
 * @param {MeasuredTrial} trial
 * @param {Threshold} threshold
 * @param {number} size
 */
function hasHappenedBefore({ stored: { connections, params } }, { timer, limit }, size) {
  const field = /** @type {'roundtripMs'} */ (`${timer}Ms`);
  const slow = connections
    .filter((join) => Number(join[field]) > limit)
    .map(({ index }) => index)
    .sort((a, b) => a - b);
  const last = slow.filter((index) => index >= connections.length - size).length;
  // The first joins meet a cold server, and those just before the last may be the start of the same slowness.
  const earlier = slow.filter(
    (index) =>
      index >= (params.concurrency ?? 1) &&
      index < connections.length - 2 * size - LAST_JOINS[LAST_JOINS.length - 1],
  );
  return last > 0 && earlier.some((index, at) => earlier[at + last - 1] < index + size);
}

/**
 * A percentile holds if no more than its share of the readings is over the limit. That is asked of the whole
 * trial and, for a join's timer, of the last joins, since the early ones met an emptier server.
 * @param {MeasuredTrial[]} trials
 * @param {Threshold} threshold
 * @param {number} percent
 * @param {boolean} isStrict
 * @returns {Check}
 */
function checkPercentile(trials, threshold, percent, isStrict) {
  const name = String(threshold.timer);
  const allowed = 1 - percent / 100;
  const sizes = trials[0].joinTimers.has(name)
    ? [...LAST_JOINS, lastTenthOf(trials[0])].filter(
        (size) => !trials.some((trial) => hasHappenedBefore(trial, threshold, size)),
      )
    : [];
  /** @type {Timer[][]} for each repeat, the whole trial and then each stretch of last joins */
  const repeats = trials.map(({ timers, stored }) =>
    [timers, ...sizes.map((size) => timeLastJoins(stored, size))].map(
      (each) => each.get(name) ?? new Timer(),
    ),
  );
  const weigh = (/** @type {Timer} */ timer) => {
    const over = timer.countAbove(threshold.limit);
    const { count } = timer;
    return {
      count,
      share: over / count,
      chance: chanceOfAtLeast(over, count, allowed),
      value: timer.percentile(percent),
    };
  };
  const pooled = repeats[0].map((_, stretch) =>
    weigh(Timer.merged(repeats.map((repeat) => repeat[stretch]))),
  );
  const [whole] = pooled;
  const worst = pooled.reduce((a, b) => (b.chance < a.chance ? b : a));
  // Several stretches are tried, so one of them must be that much less likely before it tells.
  const chance = Math.min(whole.chance, 10 * worst.chance);
  const isWholeBroken = !holds(whole.value, threshold);
  const against = repeats
    .map((repeat) => repeat.map(weigh))
    .filter(
      (repeat) =>
        !holds(repeat[0].value, threshold) || repeat.some((each) => each.chance <= CHANCE.suspicious),
    ).length;

  const hasPlenty = whole.count * allowed >= SLOW_READINGS.plenty;
  const isLastRepeat = repeats.length >= (hasPlenty ? REPEATS.usual : REPEATS.most);
  const isBroken =
    isCertain(worst) ||
    (chance < CHANCE.telling && (isStrict || (against > 1 && 2 * against > repeats.length))) ||
    (isLastRepeat && isWholeBroken && (hasPlenty || whole.chance < CHANCE.suspicious));
  const isClose = [whole, ...pooled.slice(1).slice(-1)].some(
    ({ value }) => value > (1 - CLOSE) * threshold.limit && value <= threshold.limit,
  );
  const isClear = !isWholeBroken && 2 * against < repeats.length && (repeats.length > 1 || !isClose);
  const passed = !isBroken && (isClear || isLastRepeat || (!isWholeBroken && chance >= CHANCE.telling));
  const shown = passed || isWholeBroken ? whole : worst;
  return {
    threshold,
    passed,
    value: shown.value,
    isOfLastJoins: shown !== whole,
    isSettled: isBroken || isClear || isLastRepeat,
    isThin: passed && (isWholeBroken || whole.count * allowed < SLOW_READINGS.fewest),
  };
}
