/** A chart over time for each timer and counter, and for both ends' CPU and memory. */
import { CURVE_POINTS } from '../analysis/growth.js';
import { intervalsOf } from '../analysis/resources.js';
import { thin } from '../analysis/statistics.js';
import { typicalTrial } from '../analysis/variants.js';
import { metricOf } from '../record/metrics.js';
import { MB, scaled, seriesOf } from './series.js';

/** @typedef {import('../analysis/statistics.js').Point} Point */
/** @typedef {import('../analysis/variants.js').Variant} Variant */
/** @typedef {import('../analysis/trial.js').TrialAnalysis} TrialAnalysis */
/** @typedef {import('./chart-config.js').ChartSpec} ChartSpec */
/** @typedef {import('./chart-config.js').Series} Series */

/**
 * @param {Variant[]} variants
 * @returns {ChartSpec[]}
 */
export function chartsOverTime(variants) {
  const steps = variants.flatMap((variant) => typicalTrial(variant)?.steps ?? []);
  const namesIn = (/** @type {'latencyMs' | 'perSecond'} */ part) => [
    ...new Set(steps.flatMap((step) => Object.keys(step[part]))),
  ];
  // Variants take different times to join, so several are lined up at the start of their action.
  const isAligned =
    variants.length > 1 && variants.some((variant) => typicalTrial(variant)?.stored.phases.act !== undefined);
  /** @type {(trial: TrialAnalysis, readings: [number, number | null | undefined][]) => Point[]} */
  const placed = ({ stored: { phases } }, readings) => {
    const originMs = isAligned ? (phases.act ?? Infinity) : 0;
    /** @type {Point[]} */
    const points = readings.flatMap(([atMs, y]) =>
      y == null || (isAligned && atMs <= originMs) ? [] : [[Math.max(0, atMs - originMs) / 1000, y]],
    );
    // Overlaid lines get a point a second, which evens out the steps in which the kernel counts CPU time.
    return thin(
      points,
      Math.min(2 * CURVE_POINTS, isAligned ? Math.ceil(points.at(-1)?.[0] || 1) : Infinity),
    );
  };
  /** @type {(read: (trial: TrialAnalysis) => Parameters<typeof placed>[1], suffix?: string, divisor?: number) => Series[]} */
  const overTime = (read, suffix = '', divisor = 1) =>
    seriesOf(
      variants,
      (variant) => scaled(placed(typicalTrial(variant), read(typicalTrial(variant))), divisor),
      ({ label }) => (variants.length > 1 ? label : suffix || label),
    );
  /** @type {(id: string, title: string, y: string, series: Series[]) => ChartSpec} */
  const chart = (id, title, y, series) => ({
    id: `${id.replace(/\W/g, '_')}-over-time`,
    title: `${title} over time`,
    x: `Time into the ${isAligned ? 'action' : 'trial'} (s)`,
    y,
    series,
  });
  const cpuOf = (/** @type {Parameters<typeof intervalsOf>[0]} */ samples) =>
    intervalsOf(samples, 'cpuSeconds').map(({ atMs, rate }) => /** @type {Point} */ ([atMs, 100 * rate]));

  const latencies = namesIn('latencyMs').map((name) => {
    const at = (/** @type {'p50' | 'p95'} */ percentile) =>
      overTime(
        (trial) => trial.steps.map((step) => [step.atMs, step.latencyMs[name]?.[percentile]]),
        percentile,
      );
    const medians = variants.length > 1 ? [] : at('p50').map((series) => ({ ...series, isDashed: true }));
    return chart(name, `Latency of ${name}`, variants.length > 1 ? 'p95 (ms)' : 'Latency (ms)', [
      ...at('p95'),
      ...medians,
    ]);
  });
  const rates = namesIn('perSecond')
    .filter((name) => variants.some((variant) => typicalTrial(variant)?.counted.has(name)))
    .map((name) =>
      metricOf(
        variants.flatMap(({ run }) => run.header.metrics),
        'counter',
        name,
      ),
    )
    .filter(({ role }) => role === 'flow')
    .map(({ name, unit }) => {
      // The step that the end of the action cuts short would read as a fall.
      const read = (/** @type {TrialAnalysis} */ { steps: own, stored }) =>
        own
          .filter((step) => step.atMs <= (stored.phases.acted ?? Infinity) + 100)
          .map((step) => /** @type {Point} */ ([step.atMs, step.perSecond[name]]));
      return chart(
        `${name}-rate`,
        `${name[0].toUpperCase()}${name.slice(1)} a second,`,
        unit === 'bytes' ? 'MB a second' : `${name} a second`,
        overTime(read, name, unit === 'bytes' ? MB : 1),
      );
    });
  return [
    ...latencies.filter(({ series = [] }) => series.some(({ points }) => points.length > 1)),
    ...rates,
    chart(
      'server-cpu',
      'Server CPU',
      'CPU (% of one core)',
      overTime(({ stored }) => cpuOf(stored.samples), 'server'),
    ),
    chart(
      'server-memory',
      'Server memory',
      'Resident memory (MB)',
      overTime(({ stored }) => stored.samples.map(({ atMs, rssBytes }) => [atMs, rssBytes]), 'server', MB),
    ),
    chart(
      'live-heap',
      'Live heap after garbage collection',
      'Live heap (MB)',
      overTime(({ stored }) => stored.live.map(({ atMs, bytes }) => [atMs, bytes]), 'server', MB),
    ),
    chart(
      'generator-cpu',
      'Generator CPU',
      'CPU (% of one core)',
      overTime(({ generator }) => cpuOf(generator), 'generator'),
    ),
    chart(
      'generator-memory',
      'Generator memory',
      'Resident memory (MB)',
      overTime(({ generator }) => generator.map(({ atMs, rssBytes }) => [atMs, rssBytes]), 'generator', MB),
    ),
  ].filter(({ series = [] }) => series.length > 0);
}
