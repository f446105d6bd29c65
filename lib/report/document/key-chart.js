/** The one chart that shows why the verdict is what it is. */
import { findTrouble } from '../../analysis/judge/onset.js';
import { latenciesOf, typicalTrial } from '../../analysis/compare/variants.js';
import { timeChartId } from './time-charts.js';

/** @type {Record<string, string[]>} the charts that show each kind of fault */
const SHOWN_BY = {
  loss: ['delivered-rate'],
  backlog: ['delivered-rate'],
  errors: ['errors'],
  stopped: ['errors', 'server-cpu'],
  frozen: ['server-cpu'],
  'messages.lossRate': ['delivered-rate'],
  errorRate: ['errors'],
  'server.peakRssBytes': ['server-memory'],
  'server.cpuSeconds': ['server-cpu'],
  'server.cpuPercent.mean': ['server-cpu'],
  'server.cpuPercent.max': ['server-cpu'],
  'retention.bytesPerVisit': ['live-heap', 'server-memory'],
};
/** The same for a trial of joins alone, whose charts run along the clients and not along the time. */
const JOIN_CHARTS = /** @type {Record<string, string>} */ ({
  'server-cpu': 'cpu-per-join',
  'server-memory': 'memory',
});

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {import('../formats/chart-config.js').ChartSpec[]} charts
 */
export function keyChartOf({ variants }, charts) {
  const names = variants.length === 1 && typicalTrial(variants[0]) ? namesFor(variants[0]) : [];
  const ids = [
    'capacity',
    'variants',
    ...names.flatMap((name) => [timeChartId(name), JOIN_CHARTS[name] ?? name]),
    'roundtrip',
  ];
  const drawn = charts.filter(({ series, bars }) => bars || series?.some(({ points }) => points.length > 0));
  return ids.map((id) => drawn.find((chart) => chart.id === id)).find(Boolean) ?? null;
}

/**
 * @param {import('../../analysis/compare/variants.js').Variant} variant
 * @returns {string[]} the most telling first
 */
function namesFor(variant) {
  const trial =
    variant.trials.find(({ judgement }) => judgement.breaches.length > 0) ?? typicalTrial(variant);
  const { judgement, summary } = trial;
  const timers = Object.entries(latenciesOf(variant))
    .filter(([, { role }]) => role === 'main')
    .sort((a, b) => b[1].p95 - a[1].p95);
  const names = [
    ...judgement.breaches.flatMap((breach) =>
      breach.kind === 'threshold'
        ? (breach.threshold.timer ?? SHOWN_BY[String(breach.threshold.path?.join('.'))])
        : SHOWN_BY[breach.kind],
    ),
    summary.stages && findTrouble(trial)?.sign.timer,
    ...(summary.retention ? SHOWN_BY['retention.bytesPerVisit'] : []),
    summary.throughput && 'bytes-rate',
    ...timers.map(([name]) => name),
    summary.slowFromClients || summary.stages ? 'roundtrip' : 'cpu-per-join',
  ];
  return names.flatMap((name) => name || []);
}
