/** The one chart that shows why the verdict is what it is. */
import { latenciesOf } from '../../analysis/compare/variants.js';
import { timeChartId } from './time-charts.js';

/** @type {Record<string, string[]>} the charts that show each kind of problem, where it has no timer */
const SHOWN_BY = {
  missing: ['delivered-rate'],
  error: ['errors', 'server-cpu'],
  delay: ['errors', 'delivered-rate', 'server-cpu'],
  cost: ['server-cpu'],
  growth: ['live-heap', 'server-memory'],
};
/** @type {Record<string, string>} the same for a trial of joins alone, whose charts run along the clients */
const JOIN_CHARTS = { 'server-cpu': 'cpu-per-join', 'server-memory': 'memory' };

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @param {import('./chart-specs.js').ChartSpec[]} charts
 */
export function keyChartOf({ variants, trend }, charts) {
  if (trend) return charts[0] ?? null;
  const names = variants.length === 1 && variants[0].trial ? namesFor(variants[0]) : [];
  const ids = [
    'forecast',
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
  const { problems, figures } = variant.trial;
  const timers = Object.entries(latenciesOf(variant))
    .filter(([, { role }]) => role === 'main')
    .sort((a, b) => b[1].p95 - a[1].p95);
  return [
    ...problems.flatMap(({ timer, kind, isExcused }) => !isExcused && (timer ?? SHOWN_BY[kind])),
    figures.restart && 'server-cpu',
    ...(figures.retention ? SHOWN_BY.growth : []),
    figures.throughput && 'bytes-rate',
    ...timers.map(([name]) => name),
    figures.stages ? 'roundtrip' : 'cpu-per-join',
  ].flatMap((name) => name || []);
}
