/** Each variant against its baseline, and which one to ship. */
import { geometricMean } from 'simple-statistics';
import { formatCount, formatNumber } from '../base/format.js';
import { parseMetric } from '../plan/thresholds.js';
import { ratioOf, verdictOf } from './statistics.js';
import { measure } from './thresholds.js';
import { completeTrials, typicalTrial } from './variants.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {import('../plan/thresholds.js').Metric & { name: string, title: string }} ComparedMetric */
/** @typedef {import('../public.js').Comparison} Comparison */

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
const PARTS_OF_OTHER_TIMERS = ['connect', 'auth', 'roomJoin', 'ack'];
/** Sweeping anything else changes the job, so that a cheaper variant is not a better choice. */
const CHOICES = ['tweak', 'server', 'transport', 'roomSize', 'run'];
export const QUADRATIC = 1.7;

/**
 * @param {Variant} variant
 * @param {ComparedMetric} metric
 */
export function valuesOf(variant, metric) {
  return completeTrials(variant)
    .map((trial) => measure(trial, metric))
    .filter((value) => value !== null);
}

/**
 * @param {Variant[]} variants
 * @returns {ComparedMetric[]}
 */
export function metricsFor(variants) {
  const timed = variants.flatMap(({ trials }) => trials.flatMap((trial) => [...trial.timers.keys()]));
  const isChannel = variants.some(({ params }) => params.channel);
  const skipped = isChannel ? ['roundtrip', 'connect', 'auth'] : PARTS_OF_OTHER_TIMERS;
  const timers = [...new Set(timed)].filter((name) => /^[\w-]+$/.test(name) && !skipped.includes(name));
  const figures = Object.entries(isChannel ? CHANNEL_FIGURES : FIGURES);
  // Over a channel, the roundtrip is the whole set-up of a connection.
  const setUp = isChannel
    ? [
        ['roundtrip.p50', 'set-up p50'],
        ['echo.p50', 'echo p50'],
      ]
    : [];
  return [...setUp, ...timers.map((name) => [`${name}.p95`, `${name} p95`]), ...figures]
    .map(([name, title]) => ({ name, title, ...parseMetric(name, { timers, counters: [] }) }))
    .filter((metric) => variants.some((variant) => valuesOf(variant, metric).length > 0));
}

/**
 * @param {Variant[]} variants
 * @param {ComparedMetric[]} metrics
 * @returns {Comparison[]}
 */
export function compareVariants(variants, metrics) {
  return variants.flatMap((variant) =>
    metrics.flatMap((metric) => {
      const { baseline, label } = variant;
      const [before, after] = [baseline ? valuesOf(baseline, metric) : [], valuesOf(variant, metric)];
      if (!baseline || before.length === 0 || after.length === 0) return [];
      const { ratio, interval } = ratioOf(before, after);
      const verdict = verdictOf(interval, metric.name.startsWith('throughput'));
      return [{ metric: metric.name, baseline: baseline.label, candidate: label, ratio, interval, verdict }];
    }),
  );
}

/**
 * The cheapest variant that did the whole job, at the largest count that was tried.
 * @param {{ variants: Variant[], axis: string | null, keys: string[] }} sweep
 * @param {ComparedMetric[]} metrics
 * @param {Comparison[]} comparisons
 * @returns {import('../public.js').Summary['recommendation']}
 */
export function recommend({ variants, axis, keys }, metrics, comparisons) {
  const metric = metrics.find(({ name }) => name === 'server.cpuSeconds') ?? metrics[0];
  const compared = variants.filter(
    (variant) => variant.baseline && comparisons.some(({ candidate }) => candidate === variant.label),
  );
  const isSameJob =
    axis !== 'run' ||
    variants.some(({ run }) => run.header.variants.length > 1) ||
    keys.every((key) => CHOICES.includes(key));
  if (!CHOICES.includes(String(axis)) || !isSameJob || compared.length === 0 || variants[0].params.channel)
    return null;
  const baseline = /** @type {Variant} */ (
    compared.toSorted((a, b) => b.params.connections - a.params.connections)[0].baseline
  );

  const cost = (/** @type {Variant} */ variant) =>
    geometricMean(valuesOf(variant, metric).map((value) => value + 1e-9));
  const isSound = (/** @type {Variant} */ { trials }) =>
    trials.every(
      ({ summary }) =>
        summary.status !== 'failed' &&
        summary.errors.length === 0 &&
        !summary.rosters?.wrong &&
        !summary.messages?.lossRate,
    );
  const field = [baseline, ...compared.filter((variant) => variant.baseline === baseline)];
  const sound = field
    .filter((variant) => isSound(variant) && valuesOf(variant, metric).length > 0)
    .sort((a, b) => cost(a) - cost(b));
  const gainOf = (/** @type {Variant} */ variant) =>
    comparisons.find((each) => each.candidate === variant.label && each.metric === metric.name);
  // With repeats, a lead that the interval does not bear out is no reason to change.
  const ranked = sound.filter(
    (variant) =>
      !sound.includes(baseline) || !gainOf(variant)?.interval || gainOf(variant)?.verdict === 'better',
  );
  const [best] = ranked;
  if (!best)
    return {
      variant: null,
      text: 'No variant can be recommended: each had errors, lost messages or wrong rosters.',
    };
  if (best === baseline) {
    return {
      variant: best.label,
      text: `Keep ${best.label}: nothing that kept the rosters right was clearly lower in ${metric.title}. ${describeGrowth(best)}`.trim(),
    };
  }

  const roomOf = (/** @type {Variant} */ variant) => typicalTrial(variant).summary.rosters?.largestRoom ?? 0;
  const describeGain = (/** @type {Variant} */ variant) => {
    const ratio = Number(gainOf(variant)?.ratio);
    return ratio < 1 && ratio > 0
      ? `${formatNumber(1 / ratio)} times less ${metric.title} than`
      : `${formatNumber(ratio)} times the ${metric.title} of`;
  };
  const checked = roomOf(best) > 0 ? ', with every checked roster right' : '';
  const verb = !gainOf(best)?.interval ? 'Try' : axis === 'tweak' ? 'Ship' : 'Choose';
  const sentences = [`${verb} ${best.label}: ${describeGain(best)} ${baseline.label}${checked}.`];
  if (roomOf(best) < roomOf(baseline)) {
    const whole = ranked.find((variant) => roomOf(variant) >= roomOf(baseline));
    sentences.push(
      `It is cheap because a client sees ${formatCount(roomOf(best) - 1, 'peer')}, not ${formatNumber(roomOf(baseline) - 1)}.`,
    );
    if (whole && whole !== baseline) {
      sentences.push(
        `If all must see each other, take ${whole.label}: ${describeGain(whole)} ${baseline.label}.`,
        describeGrowth(whole),
      );
    }
  } else {
    sentences.push(describeGrowth(best));
  }
  if (!gainOf(best)?.interval)
    sentences.push('One trial cannot show that this is more than chance; add --repeat=5.');
  return { variant: best.label, text: sentences.filter(Boolean).join(' ') };
}

/** @param {Variant} variant */
function describeGrowth(variant) {
  const { growth, roomUpdates } = typicalTrial(variant).summary;
  const steep = Object.entries({ messages: growth.messages, bytes: growth.bytes, CPU: growth.cpu }).filter(
    ([, k]) => Number(k) >= QUADRATIC,
  );
  if (steep.length === 0)
    return growth.bytes === null || (growth.messages === null && roomUpdates.messages)
      ? ''
      : `Nothing grew as n² under ${variant.label}.`;
  return `What still grows as n² under ${variant.label}: ${steep.map(([name, k]) => `${name} (exponent ${k?.toFixed(1)})`).join(', ')}.`;
}
