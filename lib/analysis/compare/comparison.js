/** Each variant against its baseline. */
import { differingKeys } from '../../plan/labels.js';
import { parseMetric } from '../../plan/thresholds.js';
import { metricOf } from '../../record/metrics.js';
import { isSmallRun } from '../measure/growth.js';
import { measure } from '../measure/metric.js';
import { centreOf, ratioOf } from '../measure/statistics.js';
import { NEGLIGIBLE, REGRESSION } from '../rules.js';
import { completeTrials } from './variants.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {import('../../plan/thresholds.js').Metric & { name: string, title: string }} ComparedMetric */
/** @typedef {import('../../public.js').Comparison} Comparison */

const FIGURES = {
  'server.cpuSeconds': 'server CPU',
  'server.peakRssBytes': 'server peak memory',
  'roomUpdates.messages': 'room updates',
  'roomUpdates.bytes': 'bytes of updates',
  'generator.bytesRead': 'bytes to clients',
};
const CHANNEL_FIGURES = {
  'throughput.bytesPerSecond': 'bytes a second',
  'server.cpuSeconds': 'server CPU',
  'server.peakRssBytes': 'server peak memory',
  'generator.cpuSeconds': 'generator CPU',
  'generator.peakRssBytes': 'generator peak memory',
};
/** What a user can choose between for the same job. Sweeping anything else changes the job. */
const CHOICES = ['tweak', 'server', 'transport', 'roomSize', 'run'];
/** These change how the load is made, and not how much of it there is. */
const MANNERS = ['ack', 'client', 'channel'];

/** @param {string | null} axis */
export const isChoice = (axis) => CHOICES.includes(String(axis));

/**
 * @param {Variant} a
 * @param {Variant} b
 * @param {string[]} [ignored] further params that may differ
 */
export const hasSameLoad = (a, b, ignored = []) =>
  differingKeys([a.params, b.params]).every((key) => isChoice(key) || ignored.includes(key));

/** @type {(a: Variant['params'], b: Variant['params']) => boolean} they differ only in how the job is done */
export const isSameJob = (a, b) =>
  differingKeys([a, b]).every((key) => isChoice(key) || MANNERS.includes(key));

/** @type {(variant: Variant, axis: string | null) => boolean} a sweep changes the load on purpose, and stored runs by mistake */
export const isAcrossLoads = (variant, axis) =>
  axis === 'run' &&
  variant.baseline !== null &&
  !hasSameLoad(variant, variant.baseline, variant.search ? [...MANNERS, 'connections'] : MANNERS);

/** @param {Variant} variant whether the server's warm-up weighs differently in its joins and in its baseline's */
export const isColdAgainst = ({ params, baseline, search }) =>
  !search &&
  baseline !== null &&
  params.connections !== baseline.params.connections &&
  [params, baseline.params].some(({ connections, concurrency }) => isSmallRun(connections, concurrency));

/**
 * @param {Variant} variant
 * @param {ComparedMetric} metric
 */
export function valuesOf(variant, metric) {
  return completeTrials(variant)
    .map((trial) => measure(trial, metric))
    .filter((value) => value !== null);
}

/** @type {(variant: Variant, metric: ComparedMetric) => number | null} the figure that ratios are worked out from */
export function figureOf(variant, metric) {
  const values = valuesOf(variant, metric);
  return values.length > 0 ? centreOf(values) : null;
}

/**
 * @param {[number, number] | null} interval of a ratio
 * @param {boolean} isMoreBetter
 * @returns {Comparison['verdict']}
 */
export function verdictOf(interval, isMoreBetter) {
  if (!interval || (interval[0] <= NEGLIGIBLE && interval[1] >= 1 / NEGLIGIBLE)) return 'unclear';
  return interval[0] > 1 === isMoreBetter ? 'better' : 'worse';
}

/** @type {(variant: Variant, metric: ComparedMetric, axis: string | null) => boolean} */
const isWithheld = (variant, metric, axis) =>
  isAcrossLoads(variant, axis) || (metric.timer === 'roundtrip' && isColdAgainst(variant));

/**
 * The metrics in which a later run, or another version of the server, is much worse than the first.
 * @param {Variant} variant
 * @param {string | null} axis
 * @param {ComparedMetric[]} metrics
 * @returns {{ metric: ComparedMetric, ratio: number, isRepeated: boolean }[]} the worst first
 */
export function regressionsOf(variant, axis, metrics) {
  const { baseline } = variant;
  if (
    !baseline ||
    !(
      axis === 'run' ||
      (axis === 'server' && variant.run.header.flags.some((flag) => flag.startsWith('--server-cmd=')))
    )
  )
    return [];
  return metrics
    .flatMap((metric) => {
      const [before, after] = [baseline, variant].map((each) => valuesOf(each, metric));
      if (before.length === 0 || after.length === 0 || isWithheld(variant, metric, axis)) return [];
      const isMoreBetter = metric.path?.[0] === 'throughput';
      const { ratio, interval } = ratioOf(before, after);
      const isWorse =
        ratio &&
        (isMoreBetter ? 1 / ratio : ratio) >= REGRESSION[interval ? 'repeated' : 'single'] &&
        (!interval || verdictOf(interval, isMoreBetter) === 'worse') &&
        (metric.unit !== 'ms' || centreOf(after) - centreOf(before) >= REGRESSION.ms);
      return isWorse ? { metric, ratio, isRepeated: Boolean(interval) } : [];
    })
    .sort((a, b) => b.ratio - a.ratio);
}

/**
 * @param {Variant[]} variants
 * @returns {ComparedMetric[]}
 */
export function metricsFor(variants) {
  const declared = variants.flatMap(({ run }) => run.header.metrics);
  const timed = new Set(
    variants.flatMap(({ trials }) => trials.flatMap((trial) => [...trial.timers.keys()])),
  );
  const timers = [...timed].filter((name) => /^[\w-]+$/.test(name));
  const withRole = (/** @type {string[]} */ ...roles) =>
    timers.filter((name) => roles.includes(metricOf(declared, 'timer', name).role));
  const isChannel = variants.some(({ params }) => params.channel);
  const figures = Object.entries(isChannel ? CHANNEL_FIGURES : FIGURES);
  // Over a channel, the roundtrip is the whole set-up of a connection.
  const medians = isChannel
    ? [['roundtrip.p50', 'set-up p50'], ...withRole('main').map((name) => [`${name}.p50`, `${name} p50`])]
    : [];
  const tails = withRole('main', 'detail', ...(isChannel ? [] : ['join'])).map((name) => [
    `${name}.p95`,
    `${name} p95`,
  ]);
  return [...medians, ...tails, ...figures]
    .map(([name, title]) => ({ name, title, ...parseMetric(name, { timers, counters: [] }) }))
    .filter((metric) => variants.some((variant) => valuesOf(variant, metric).length > 0));
}

/**
 * @param {{ variants: Variant[], axis: string | null }} sweep
 * @param {ComparedMetric[]} metrics
 * @returns {Comparison[]}
 */
export function compareVariants({ variants, axis }, metrics) {
  return variants.flatMap((variant) =>
    metrics.flatMap((metric) => {
      const { baseline, label } = variant;
      const [before, after] = [baseline ? valuesOf(baseline, metric) : [], valuesOf(variant, metric)];
      if (!baseline || before.length === 0 || after.length === 0) return [];
      const { ratio, interval } = ratioOf(before, after);
      const verdict = isWithheld(variant, metric, axis)
        ? 'unclear'
        : verdictOf(interval, metric.path?.[0] === 'throughput');
      return [{ metric: metric.name, baseline: baseline.label, candidate: label, ratio, interval, verdict }];
    }),
  );
}
