/** Where in a staged trial things first went wrong, and whether they came right again. */
import { quantile } from 'simple-statistics';
import { clientsAt, shapeOf } from '../../plan/stages.js';
import { roleOf } from '../measure/metric.js';
import { NOTICEABLE_MS, ONSET, SLOW_MS } from '../rules.js';
import { holds } from './thresholds.js';

/** @typedef {import('../measure/trial.js').MeasuredTrial & { thresholds: import('../../plan/thresholds.js').Threshold[] }} Trial */
/** @typedef {import('../measure/stages.js').Slice} Slice */
/**
 * @typedef {object} Sign one way in which a slice can be bad
 * @property {'errors' | 'loss' | 'slow'} kind
 * @property {string} [timer]
 * @property {boolean} [isOfJoins] only a join can show it, or show that it has passed
 * @property {(slice: Slice) => number} evidence how many things the slice could have shown it in
 * @property {(slice: Slice) => boolean} isBad
 */
/**
 * @typedef {object} Onset
 * @property {Sign} sign the first that showed
 * @property {Slice} first
 * @property {Slice} last
 * @property {number} clients the load at which it began
 * @property {[number, number]} between the least and the most clients within the slice in which it began
 * @property {number | null} easedAtMs when the load had fallen below that for the last time
 * @property {'recovered' | 'unrecovered' | 'constant' | 'unclear'} outcome
 * @property {string | null} onlyRecovered the timer that came right, where too few joined to say the same of joins
 * @property {boolean} lacksJoins too few joined afterwards to tell whether joins came right
 * @property {boolean} hasCalmEnd some clients, and fewer than it began at, were there for a while afterwards
 */

export const JOIN_STEPS = ['roundtrip', 'beforeConnect', 'connect', 'auth', 'roomJoin'];

/**
 * @param {Trial} trial
 * @returns {Sign[]}
 */
function signsOf(trial) {
  const { slices, timers, thresholds, figures } = trial;
  const slow = [...timers.keys()].flatMap((timer) => {
    const own = thresholds.filter(
      (each) => each.timer === timer && each.unit === 'ms' && each.operator[0] === '<',
    );
    const medians = slices.flatMap(({ latencyMs }) => latencyMs[timer]?.p50 ?? []);
    const role = roleOf(trial, timer);
    if (medians.length === 0 || (own.length === 0 && !['main', 'join'].includes(role))) return [];
    const slowedMs = Math.max(NOTICEABLE_MS, ONSET.times * quantile(medians, 0.1));
    /** @type {Sign} */
    const sign = {
      kind: 'slow',
      timer,
      isOfJoins: JOIN_STEPS.includes(timer),
      evidence: ({ latencyMs }) => latencyMs[timer]?.count ?? 0,
      isBad({ latencyMs: { [timer]: latency } }) {
        if (own.length === 0) return latency.p95 > SLOW_MS || latency.p50 > slowedMs;
        return own.some((each) => !holds(latency[nearest(String(each.statistic))], each));
      },
    };
    return sign;
  });
  const haveJoinsFailed = figures.errors.some(({ stage }) => JOIN_STEPS.includes(stage));
  /** @type {(Sign | false)[]} */
  const faults = [
    Boolean(figures.errorRate) && {
      kind: 'errors',
      isOfJoins: haveJoinsFailed,
      evidence: ({ errors, joins, delivered, latencyMs }) =>
        errors + joins + (haveJoinsFailed ? 0 : delivered + Object.keys(latencyMs).length),
      isBad: (slice) => slice.errors > 0,
    },
    Boolean(figures.messages?.lost) && {
      kind: 'loss',
      evidence: (slice) => slice.expected,
      isBad: (slice) => slice.delivered < slice.expected,
    },
  ];
  // Of two timers that slow together, the scenario's own has readings throughout, and so tells more.
  slow.sort((a, b) => Number(a.isOfJoins) - Number(b.isOfJoins));
  return [...faults.filter((sign) => sign !== false), ...slow];
}

/**
 * @param {string} statistic
 * @returns {keyof import('../../public.js').Latency} the one that a slice keeps, and that is not above it
 */
function nearest(statistic) {
  if (statistic === 'min' || statistic === 'mean' || statistic === 'max') return statistic;
  const percent = Number(statistic.slice(1));
  return percent >= 99 ? 'p99' : percent >= 95 ? 'p95' : percent >= 50 ? 'p50' : 'min';
}

/**
 * @param {Sign} sign
 * @param {Slice[]} slices
 */
function badSlices(sign, slices) {
  const telling = slices.filter((slice) => sign.evidence(slice) > 0);
  const isBad = telling.map(sign.isBad);
  return telling.filter(
    ({ latencyMs }, at) =>
      isBad[at] &&
      (!sign.timer || isBad[at - 1] || isBad[at + 1] || latencyMs[sign.timer].p95 >= ONSET.stallMs),
  );
}

/**
 * @param {Trial} trial
 * @returns {Onset | null}
 */
export function findOnset(trial) {
  const { slices, stored, figures } = trial;
  const shown = signsOf(trial)
    .map((sign) => ({ sign, bad: badSlices(sign, slices) }))
    .filter(({ bad }) => bad.length > 0)
    .sort((a, b) => a.bad[0].fromMs - b.bad[0].fromMs);
  if (shown.length === 0) return null;
  const [first] = shown[0].bad;
  const last = shown.map(({ bad }) => bad[bad.length - 1]).reduce((a, b) => (b.toMs > a.toMs ? b : a));
  const legs = shapeOf(stored.params);
  const clients = Math.round(first.clients);

  // A fall that has begun by the end of the bad stretch is the one that could have ended it.
  const falls = legs.filter((leg) => leg.fromClients >= clients && leg.toClients < clients);
  const fall = falls.findLast(({ fromMs }) => fromMs >= first.fromMs && fromMs <= last.toMs);
  const share = fall && (fall.fromClients - clients) / (fall.fromClients - fall.toClients);
  const easedAtMs = fall ? fall.fromMs + Number(share) * (fall.toMs - fall.fromMs) : null;

  const witnessed = shown.filter(({ sign, bad }) => {
    const after = slices.filter(
      (slice) => slice.fromMs >= bad[bad.length - 1].toMs && sign.evidence(slice) > 0,
    );
    // A few clients that are left at the end of a fall show little.
    const lasting = after.filter((slice) => !sign.isBad(slice) && clientsAt(legs, slice.toMs) > 0);
    return lasting.reduce((sum, slice) => sum + sign.evidence(slice), 0) >= ONSET.fewestReadings;
  });
  const unseen = shown.filter((each) => !witnessed.includes(each));
  const lastToEnd = witnessed.find(({ sign, bad }) => sign.timer && bad.includes(last));
  const onlyRecovered =
    unseen.length > 0 && unseen.every(({ sign }) => sign.isOfJoins) ? lastToEnd?.sign.timer : undefined;
  const outlasted = easedAtMs !== null && last.fromMs > easedAtMs + ONSET.stallMs;
  const neverFell = !falls.some(({ fromMs }) => fromMs >= first.fromMs);
  const endMs = legs[legs.length - 1].toMs;
  const isAtEnd = last.toMs >= endMs - 2 * ONSET.stallMs;
  const [{ sign, bad }] = shown;
  const telling = slices.filter((slice) => sign.evidence(slice) > 0);
  const isConstant =
    telling.indexOf(first) < ONSET.constant.firstSlices &&
    clients <= ONSET.constant.ofPeak * stored.params.connections &&
    bad.reduce((sum, { fromMs, toMs }) => sum + toMs - fromMs, 0) >= ONSET.constant.ofTime * endMs;
  const outcome =
    figures.status === 'complete' && (unseen.length === 0 || onlyRecovered)
      ? 'recovered'
      : outlasted || (isAtEnd && neverFell)
        ? 'unrecovered'
        : isAtEnd && isConstant
          ? 'constant'
          : 'unclear';
  // A slice lies within one stage, so its load is a straight line, even where the next stage is a jump.
  const spread =
    Math.abs(first.clients - clientsAt(legs, first.fromMs + (first.toMs - first.fromMs) / 4)) * 2;
  return {
    ...{ sign, first, last, clients, easedAtMs, outcome },
    between: [Math.round(first.clients - spread), Math.round(first.clients + spread)],
    onlyRecovered: onlyRecovered ?? null,
    lacksJoins: unseen.some((each) => each.sign.isOfJoins),
    hasCalmEnd: legs.some(
      (leg) => leg.toMs >= last.toMs + ONSET.stallMs && leg.toClients > 0 && leg.toClients < clients,
    ),
  };
}
