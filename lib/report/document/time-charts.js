/** The charts over time. They share one axis, and show the clients online and the stages behind their lines. */
import { CURVE_POINTS } from '../../analysis/measure/growth.js';
import { intervalsOf } from '../../analysis/measure/resources.js';
import { thin } from '../../analysis/measure/statistics.js';
import { legsOf } from '../../plan/stages.js';
import { metricOf } from '../../record/metrics.js';
import { capitalised } from '../text/sentences.js';
import { limitLines, MB, scaled, seriesOf } from './series.js';

/** @typedef {import('../../analysis/measure/statistics.js').Point} Point */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('../../analysis/judge/trial.js').JudgedTrial} Trial */
/** @typedef {import('./chart-specs.js').ChartSpec} ChartSpec */
/** @typedef {import('./chart-specs.js').Series} Series */
/** @typedef {(trial: Trial) => [atMs: number, value: number | null | undefined][]} Reader */

/** @param {string} name */
export const timeChartId = (name) => `${name.replace(/\W/g, '_')}-over-time`;

/** @type {(samples: Parameters<typeof intervalsOf>[0]) => Point[]} */
const cpuOf = (samples) => intervalsOf(samples, 'cpuSeconds').map(({ atMs, rate }) => [atMs, 100 * rate]);

/** @type {(name: string, percentile: 'p50' | 'p95') => Reader} under stages, by when each reading began */
const latencyOf =
  (name, percentile) =>
  ({ moments, slices, stored }) =>
    stored.params.stages
      ? slices.map(({ fromMs, toMs, latencyMs }) => [
          Number(stored.phases.act) + (fromMs + toMs) / 2,
          latencyMs[name]?.[percentile],
        ])
      : moments.map(({ atMs, latencyMs }) => [atMs, latencyMs[name]?.[percentile]]);

/** @type {(name: string) => Reader} the step that the end of the action cuts short would read as a fall */
const rateOf =
  (name) =>
  ({ moments, stored }) =>
    moments
      .filter(({ atMs }) => atMs <= (stored.phases.acted ?? Infinity) + 100)
      .map(({ atMs, perSecond }) => [atMs, perSecond[name]]);

/** @type {Reader} */
function errorsSoFar({ stored: { connections, ticks }, generator }) {
  /** @type {Point[]} */
  const moments = [
    ...connections.flatMap(({ error, endMs }) => (error ? [/** @type {Point} */ ([endMs, 1])] : [])),
    ...ticks.map(
      ({ atMs, errors }) => /** @type {Point} */ ([atMs, errors.reduce((sum, { count }) => sum + count, 0)]),
    ),
  ].sort((a, b) => a[0] - b[0]);
  let [total, next] = [0, 0];
  const points = generator.map(({ atMs }) => {
    for (; moments[next]?.[0] <= atMs; next++) total += moments[next][1];
    return /** @type {Point} */ ([atMs, total]);
  });
  return total > 0 ? points : [];
}

/** @param {Variant[]} variants */
function openTimeAxis(variants) {
  const trials = variants.flatMap((variant) => variant.trial ?? []);
  // Variants take different times to join, so several are lined up at the start of their action.
  const isAligned = trials.some(
    ({ stored }) => stored.phases.act !== undefined && (variants.length > 1 || stored.params.stages),
  );
  /** @type {(trial: Trial, read: Reader) => Point[]} */
  const place = (trial, read) => {
    const originMs = isAligned ? (trial.stored.phases.act ?? Infinity) : 0;
    /** @type {Point[]} */
    const points = read(trial).flatMap(([atMs, y]) =>
      y == null || (isAligned && atMs <= originMs) ? [] : [[Math.max(0, atMs - originMs) / 1000, y]],
    );
    // Overlaid lines get a point a second, which evens out the moments in which the kernel counts CPU time.
    const most = variants.length > 1 && isAligned ? Math.ceil(points.at(-1)?.[0] || 1) : Infinity;
    return thin(points, Math.min(2 * CURVE_POINTS, most));
  };
  const crowds = trials.map((trial) =>
    scaled(place(trial, ({ generator }) => generator.map(({ atMs, online }) => [atMs, online]))),
  );
  const isOneLoad = new Set(trials.map(({ stored }) => stored.params.connections)).size === 1;
  const stages = trials[0]?.stored.params.stages;
  const restarts =
    trials.length === 1
      ? place(trials[0], ({ stored }) => (stored.restart ? [[stored.restart.atMs, 0]] : []))
      : [];
  const shared = {
    marks: restarts.length > 0 ? [{ x: restarts[0][0], label: 'restart' }] : undefined,
    x: `Time into the ${isAligned && !stages ? 'action' : 'trial'} (s)`,
    xMax: Math.max(1, ...crowds.map((points) => Math.ceil(points.at(-1)?.[0] ?? 0))),
    online: isOneLoad ? crowds[0] : undefined,
    stageEnds: stages ? legsOf(stages).map(({ toMs }) => toMs / 1000) : undefined,
    // Nobody may join for a whole stage or an outage, and a line across it would show times that were never measured.
    longestGap:
      stages || restarts.length > 0
        ? Math.max(stages ? 2.5 : 1.6, Number(trials[0].stored.params.durationMs) / 10_000)
        : undefined,
  };
  return {
    trials,
    xMax: shared.xMax,
    /** @type {(read: Reader, label: string, divisor?: number) => Series[]} */
    lines: (read, label, divisor = 1) =>
      seriesOf(
        variants,
        (variant) => scaled(place(variant.trial, read), divisor),
        (variant) => (variants.length > 1 ? variant.label : label),
      ),
    /** @type {(name: string, topic: ChartSpec['topic'], title: string, y: string, series: Series[]) => ChartSpec} */
    chart: (name, topic, title, y, series) => ({ id: timeChartId(name), topic, title, y, series, ...shared }),
  };
}

/**
 * @param {Variant[]} variants
 * @returns {ChartSpec[]}
 */
export function chartsOverTime(variants) {
  const { trials, xMax, lines, chart } = openTimeAxis(variants);
  const isSingle = variants.length === 1;
  const declared = variants.flatMap(({ run }) => run.header.metrics);
  const namesIn = (/** @type {'latencyMs' | 'perSecond'} */ part) => [
    ...new Set(trials.flatMap(({ moments }) => moments.flatMap((step) => Object.keys(step[part])))),
  ];

  const latencies = namesIn('latencyMs').flatMap((name) => {
    if (name === 'ping' && metricOf(declared, 'timer', name).role === 'part') return [];
    const tails = lines(latencyOf(name, 'p95'), 'p95');
    const medians = isSingle
      ? lines(latencyOf(name, 'p50'), 'median').map((each) => ({ ...each, isDashed: true }))
      : [];
    const highestMs = Math.max(...tails.flatMap(({ points }) => points.map(([, ms]) => ms)));
    /** @type {Series[]} */
    const limits = limitLines(trials[0]?.thresholds ?? [], name, highestMs, xMax);
    if (!tails.some(({ points }) => points.length > 1)) return [];
    return chart(name, 'waiting', `Time for ${name}`, isSingle ? 'Time (ms)' : 'p95 (ms)', [
      ...tails,
      ...medians,
      ...limits,
    ]);
  });
  const rates = namesIn('perSecond')
    .filter((name) => trials.some(({ counted }) => counted.has(name)))
    .map((name) => metricOf(declared, 'counter', name))
    .filter(({ role }) => role === 'flow')
    .map(({ name, unit }) => {
      const expected = isSingle && name === 'delivered' ? lines(rateOf('expected'), 'expected') : [];
      return chart(
        `${name}-rate`,
        'traffic',
        `${capitalised(name)} each second`,
        `${unit === 'bytes' ? 'MB' : name} a second`,
        [
          ...lines(rateOf(name), name, unit === 'bytes' ? MB : 1),
          ...expected.map(({ label, points }) => ({ label, points })),
        ],
      );
    });
  const [cpu, memory] = ['CPU (% of one core)', 'Resident memory (MB)'];
  /** @type {(samples: Parameters<typeof intervalsOf>[0]) => ReturnType<Reader>} */
  const memoryOf = (samples) => samples.map(({ atMs, rssBytes }) => [atMs, rssBytes]);
  /** @type {Reader} */
  const heapOf = ({ stored }) => stored.live.map(({ atMs, bytes }) => [atMs, bytes]);
  return [
    chart('errors', 'errors', 'Errors so far', 'Errors', lines(errorsSoFar, 'errors')),
    ...latencies,
    ...rates,
    chart(
      'server-cpu',
      'server',
      'Server CPU',
      cpu,
      lines(({ stored }) => cpuOf(stored.samples), 'server'),
    ),
    chart(
      'server-memory',
      'server',
      'Server memory',
      memory,
      lines(({ stored }) => memoryOf(stored.samples), 'server', MB),
    ),
    chart('live-heap', 'server', "The server's live heap", 'Live heap (MB)', lines(heapOf, 'server', MB)),
    chart(
      'generator-cpu',
      'tester',
      'Generator CPU',
      cpu,
      lines(({ generator }) => cpuOf(generator), 'generator'),
    ),
    chart(
      'generator-memory',
      'tester',
      'Generator memory',
      memory,
      lines(({ generator }) => memoryOf(generator), 'generator', MB),
    ),
  ].filter(({ series = [] }) => series.length > 0);
}
