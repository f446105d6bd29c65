/** What each chart shows, as plain data. One colour always stands for one variant. */
import { CURVE_POINTS, SLOW_ROUNDTRIP_MS } from '../analysis/growth.js';
import { intervalsOf } from '../analysis/resources.js';
import { thin } from '../analysis/statistics.js';
import { typicalTrial } from '../analysis/variants.js';
import { distributionsOf } from './distributions.js';

/** @typedef {import('../analysis/statistics.js').Point} Point */
/** @typedef {import('../analysis/variants.js').Variant} Variant */
/** @typedef {import('../analysis/trial.js').TrialAnalysis} TrialAnalysis */
/** @typedef {import('./chart-config.js').ChartSpec} ChartSpec */
/** @typedef {import('./chart-config.js').Series} Series */

const MB = 1e6;
const MOST_OUTLIERS = 40;
/** These have no chart of their own: they are faults or plans rather than a flow. */
const UNCHARTED_COUNTERS = ['expected', 'sent', 'duplicated', 'reordered', 'rejoins'];
/** @type {Record<string, [string, number]>} */
const AXES = { ms: ['ms', 1], seconds: ['s', 1], bytes: ['MB', MB], number: ['count', 1] };

/** @type {(points: Point[], divisor?: number) => Point[]} */
const scaled = (points, divisor = 1) =>
  points.map(([x, y]) => [Number(x.toPrecision(6)), Number((y / divisor).toPrecision(6))]);

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
export function specifyCharts(analysis) {
  const { variants, trials, searches } = analysis;
  const hasAction = trials.some(({ stored }) => stored.phases.act !== undefined || stored.params.rate);
  const charts = [
    ...(searches.length > 0 ? [searchChart(analysis)] : []),
    ...(hasAction ? chartsOverTime(variants) : []),
    ...boxPlots(analysis),
  ];
  return hasAction || searches.length > 0
    ? [...charts, ...joinCharts(variants)]
    : [...joinCharts(variants), ...charts];
}

/**
 * @param {Variant[]} variants
 * @param {(variant: Variant) => Point[]} pointsOf
 * @param {(variant: Variant) => string} [labelOf]
 * @returns {Series[]}
 */
function seriesOf(variants, pointsOf, labelOf = ({ label }) => label) {
  return variants
    .map((variant, colour) => ({
      colour,
      label: variant.trials.length > 0 ? labelOf(variant) : '',
      points: variant.trials.length > 0 ? pointsOf(variant) : [],
    }))
    .filter(({ points }) => points.length > 0);
}

/**
 * @param {Variant[]} variants
 * @returns {ChartSpec[]}
 */
function joinCharts(variants) {
  /** @type {(curve: keyof TrialAnalysis['growth']['curves'], divisor?: number) => (variant: Variant) => Point[]} */
  const averaged =
    (curve, divisor) =>
    ({ trials }) =>
      scaled(
        trials.length === 1
          ? trials[0].growth.curves[curve]
          : thin(
              trials.flatMap((trial) => trial.growth.curves[curve]),
              CURVE_POINTS / 2,
            ),
        divisor,
      );
  const nameOf = (/** @type {Variant} */ { label, params }) =>
    variants.length > 1
      ? label
      : [
          params.channel ?? params.server,
          params.tweak !== 'stock' && params.tweak,
          params.rate ? `${params.rate} joins a second` : `${params.concurrency} in flight`,
        ]
          .filter(Boolean)
          .join(', ');
  const withExponent = (/** @type {Variant} */ variant) => {
    const { exponent } = typicalTrial(variant).summary.roomUpdates;
    return nameOf(variant) + (exponent === null ? '' : `: exponent ${exponent.toFixed(1)}`);
  };

  const roundtrips = seriesOf(variants, averaged('roundtrip'), nameOf);
  const updates = seriesOf(
    variants,
    (variant) =>
      typicalTrial(variant).summary.roomUpdates.messages === null
        ? []
        : typicalTrial(variant).growth.curves.updates,
    withExponent,
  );
  const most = Math.max(
    1,
    ...variants.flatMap(({ trials }) => trials.map(({ summary }) => summary.clients.joined)),
  );
  const isNearlySlow = roundtrips.some(({ points }) => points.some(([, ms]) => ms > SLOW_ROUNDTRIP_MS / 2));
  /** @type {Series} */
  const slowLine = {
    label: `${SLOW_ROUNDTRIP_MS} ms`,
    points: [
      [0, SLOW_ROUNDTRIP_MS],
      [most, SLOW_ROUNDTRIP_MS],
    ],
  };
  /** @type {Series} */
  const formula = {
    label: 'n(n−1)/2',
    points: scaled(
      Array.from({ length: 41 }, (_, step) => 1 + ((most - 1) * step) / 40).map((n) => [
        n,
        (n * (n - 1)) / 2,
      ]),
    ),
  };
  const unmeasured = 'Not measured: add --pid, --metrics-url or --server-cmd';
  return [
    {
      id: 'fanout',
      title: 'Room updates as clients join',
      x: 'Clients joined',
      y: 'Updates received, in total',
      series: updates.length > 0 ? [...updates, formula] : [],
      whenEmpty: 'No client entered an EasyRTC room',
    },
    {
      id: 'roundtrip',
      title: 'Join roundtrip',
      x: 'Connections',
      y: 'Roundtrip (ms)',
      series: isNearlySlow ? [...roundtrips, slowLine] : roundtrips,
      whenEmpty: 'No client joined',
    },
    {
      id: 'cpu',
      title: 'Server CPU as clients join',
      x: 'Clients online',
      y: 'CPU (% of one core)',
      series: seriesOf(variants, averaged('cpu'), nameOf),
      whenEmpty: unmeasured,
    },
    {
      id: 'memory',
      title: 'Server memory as clients join',
      x: 'Clients online',
      y: 'Resident memory (MB)',
      series: seriesOf(variants, averaged('memory', MB), nameOf),
      whenEmpty: unmeasured,
    },
  ];
}

/**
 * @param {Variant[]} variants
 * @returns {ChartSpec[]}
 */
function chartsOverTime(variants) {
  const steps = variants.flatMap((variant) => typicalTrial(variant)?.steps ?? []);
  const namesIn = (/** @type {'latencyMs' | 'perSecond'} */ part) => [
    ...new Set(steps.flatMap((step) => Object.keys(step[part]))),
  ];
  /** @type {(read: (trial: TrialAnalysis) => [number, number | null | undefined][], suffix?: string, divisor?: number) => Series[]} */
  const overTime = (read, suffix = '', divisor = 1) =>
    seriesOf(
      variants,
      (variant) =>
        scaled(
          thin(
            read(typicalTrial(variant)).flatMap(([atMs, y]) =>
              y == null ? [] : [[Math.max(0, atMs) / 1000, y]],
            ),
            2 * CURVE_POINTS,
          ),
          divisor,
        ),
      ({ label }) => (variants.length > 1 ? label : suffix || label),
    );
  /** @type {(id: string, title: string, y: string, series: Series[]) => ChartSpec} */
  const chart = (id, title, y, series) => ({
    id: `${id.replace(/\W/g, '_')}-over-time`,
    title: `${title} over time`,
    x: 'Time into the trial (s)',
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
    .filter((name) => !UNCHARTED_COUNTERS.includes(name))
    .map((name) => {
      // The step that the end of the action cuts short would read as a fall.
      const read = (/** @type {TrialAnalysis} */ { steps: own, stored }) =>
        own
          .filter((step) => step.atMs <= (stored.phases.acted ?? Infinity) + 100)
          .map((step) => /** @type {Point} */ ([step.atMs, step.perSecond[name]]));
      return chart(
        `${name}-rate`,
        `Rate of ${name}`,
        name === 'bytes' ? 'MB a second' : `${name} a second`,
        overTime(read, name, name === 'bytes' ? MB : 1),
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

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @returns {ChartSpec[]}
 */
function boxPlots(analysis) {
  return distributionsOf(analysis).map(({ name, title, unit, boxes }) => {
    const [axis, divisor] = AXES[unit];
    return {
      id: `box-${name.replace(/\W/g, '-')}`,
      title,
      x: `${title.split(',')[0]} (${axis})`,
      y: '',
      boxes: boxes.map(({ variant, box }) => {
        const { outliers, outlierCount: _, ...marks } = box;
        const shown = outliers.filter(
          (_, at) => (outliers.length - 1 - at) % Math.ceil(outliers.length / MOST_OUTLIERS) === 0,
        );
        return {
          label: variant.label + (variant.baseline || analysis.variants.length === 1 ? '' : ' (baseline)'),
          colour: analysis.variants.indexOf(variant),
          marks: {
            ...Object.fromEntries(Object.entries(marks).map(([key, value]) => [key, value / divisor])),
            outliers: shown.map((value) => value / divisor),
          },
        };
      }),
    };
  });
}

/**
 * @param {import('../analysis/analyse.js').Analysis} analysis
 * @returns {ChartSpec}
 */
function searchChart({ searches, variants }) {
  const series = searches.map(({ variant, steps }) => ({
    colour: variants.indexOf(variant),
    label: variant.label,
    points: scaled(
      steps
        .flatMap(({ clients, trial }) =>
          trial.summary.latencyMs.roundtrip
            ? [/** @type {Point} */ ([clients, trial.summary.latencyMs.roundtrip.p95])]
            : [],
        )
        .sort((a, b) => a[0] - b[0]),
    ),
  }));
  return {
    id: 'capacity',
    title: 'The counts that the search tried',
    x: 'Clients',
    y: 'Roundtrip p95 (ms)',
    series,
    whenEmpty: 'No client joined',
  };
}
