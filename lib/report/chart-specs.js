/** Which charts a report has, as plain data. One colour always stands for one variant. */
import { distributionsOf } from './distributions.js';
import { joinCharts } from './join-charts.js';
import { MB, scaled } from './series.js';
import { chartsOverTime } from './time-charts.js';

/** @typedef {import('../analysis/statistics.js').Point} Point */
/** @typedef {import('./chart-config.js').ChartSpec} ChartSpec */

const MOST_OUTLIERS = 40;
/** @type {Record<string, [string, number]>} */
const AXES = { ms: ['ms', 1], seconds: ['s', 1], bytes: ['MB', MB], number: ['count', 1] };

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
function searchChart({ searches, variants, thresholds }) {
  const series = searches.map(({ variant, steps, clients: held }) => ({
    colour: variants.indexOf(variant),
    label: `${variant.label}: holds ${held}`,
    points: scaled(
      steps
        .flatMap(({ clients, lastJoinsP95Ms }) =>
          lastJoinsP95Ms === null ? [] : [/** @type {Point} */ ([clients, lastJoinsP95Ms])],
        )
        .sort((a, b) => a[0] - b[0]),
    ),
  }));
  const limit = thresholds.find(
    ({ threshold }) => threshold.timer === 'roundtrip' && threshold.statistic === 'p95',
  )?.threshold;
  const most = Math.max(0, ...series.flatMap(({ points }) => points.map(([clients]) => clients)));
  /** @type {import('./chart-config.js').Series[]} */
  const limitLine =
    limit && most > 0
      ? [
          {
            label: limit.expression,
            points: [
              [0, limit.limit],
              [most, limit.limit],
            ],
          },
        ]
      : [];
  return {
    id: 'capacity',
    title: 'The counts that the search tried',
    x: 'Clients',
    y: 'Roundtrip p95 of the last joins (ms)',
    series: [...series, ...limitLine],
    whenEmpty: 'No client joined',
  };
}
