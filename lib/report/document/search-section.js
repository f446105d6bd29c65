/** The counts that a capacity search tried, with the metric that decided it, as a table and as a chart. */
import { lastTenthOf } from '../../analysis/judge/repeats.js';
import { measure } from '../../analysis/measure/metric.js';
import { timeLastJoins } from '../../analysis/measure/timeline.js';
import { middleOf } from '../../analysis/compare/variants.js';
import { formatNumber, formatSeconds } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { AXES, scaled } from './series.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/search/steps.js').Step} Step */
/** @typedef {NonNullable<import('../../analysis/search/capacity.js').Search['metric']>} Metric */

/** @param {Analysis} analysis */
function metricsOf({ searches }) {
  const limited = searches.filter(({ limit }) => limit);
  const metrics = (limited.length > 0 ? limited : searches).flatMap(({ metric }) => metric ?? []);
  return metrics.filter(({ name }, at) => metrics.findIndex((other) => other.name === name) === at);
}

/** @type {(step: Step, read: (trial: Step['trial']) => number | null) => number | null} */
const middleAt = ({ trials }, read) => middleOf(trials.flatMap((trial) => read(trial) ?? [])) ?? null;

/**
 * What the search saw at a count. A join's timer must also hold for the last joins, so it has a second figure.
 * @param {Step} step
 * @param {Metric} metric
 */
function figuresAt(step, metric) {
  const check = step.checks.find(({ threshold }) => threshold.name === metric.name);
  const whole =
    check && !check.isOfLastJoins ? check.value : middleAt(step, (trial) => measure(trial, metric));
  if (metric.unit !== 'ms' || !step.trial.joinTimers.has(String(metric.timer))) return { whole, last: null };
  const last = check?.isOfLastJoins
    ? check.value
    : middleAt(step, (trial) =>
        measure({ ...trial, timers: timeLastJoins(trial.stored, lastTenthOf(trial)) }, metric),
      );
  return { whole, last };
}

/**
 * @param {Analysis} analysis
 * @returns {import('./sections.js').Section}
 */
export function searchSection(analysis) {
  const steps = analysis.searches.flatMap(({ variant, steps: own }) =>
    own.toSorted((a, b) => a.clients - b.clients).map((step) => ({ variant, step })),
  );
  const columns = metricsOf(analysis).flatMap((metric) => {
    const figures = steps.map(({ step }) => figuresAt(step, metric));
    const { format } = UNITS[metric.unit];
    const last = { head: 'of the last joins', cells: figures.map((each) => format(each.last)) };
    return [
      { head: metric.name, cells: figures.map((each) => format(each.whole)) },
      ...(figures.some((each) => each.last !== null) ? [last] : []),
    ];
  });
  const rows = steps.map(({ variant, step }, at) => [
    variant.label,
    formatNumber(step.clients) + (step.trial.stored.role === 'hold' ? ', held' : ''),
    step.outcome === 'passed' ? 'passed' : `failed: ${step.limitedBy}`,
    formatNumber(step.trials.length),
    ...columns.map(({ cells }) => cells[at]),
    formatSeconds(middleAt(step, ({ figures }) => figures.server.cpuSeconds)),
  ]);
  const head = [
    'variant',
    'clients',
    'outcome',
    'trials',
    ...columns.map((column) => column.head),
    'server CPU',
  ];
  return { id: 'search', topic: 'capacity', title: 'The search', table: [head, ...rows], textColumns: 3 };
}

/**
 * @param {Analysis} analysis
 * @returns {import('./chart-specs.js').ChartSpec[]} one for each metric that decided a search
 */
export function searchCharts(analysis) {
  const { searches, variants } = analysis;
  const most = Math.max(0, ...searches.flatMap(({ steps }) => steps.map(({ clients }) => clients)));
  return metricsOf(analysis).map((metric, at) => {
    const [unit, divisor] = AXES[metric.unit];
    let isOfLastJoins = false;
    /** @type {import('./chart-specs.js').Series[]} */
    const series = searches.flatMap(({ variant, steps, clients }) =>
      [false, true].flatMap((isHeld) => {
        /** @type {import('../../analysis/measure/statistics.js').Point[]} */
        const points = steps.flatMap((step) => {
          if ((step.trial.stored.role === 'hold') !== isHeld) return [];
          const { whole, last } = figuresAt(step, metric);
          isOfLastJoins ||= last !== null;
          return whole === null ? [] : [[step.clients, Math.max(whole, last ?? whole)]];
        });
        if (isHeld && points.length === 0) return [];
        return {
          colour: variants.indexOf(variant),
          isDashed: isHeld,
          label: isHeld ? `${variant.label}, in longer trials` : `${variant.label}: holds ${clients}`,
          points: scaled(
            points.sort((a, b) => a[0] - b[0]),
            divisor,
          ),
        };
      }),
    );
    if (metric.limit) {
      const label = `limit: ${UNITS[metric.unit].format(metric.limit)}`;
      series.push({
        label,
        points: scaled(
          [
            [0, metric.limit],
            [most, metric.limit],
          ],
          divisor,
        ),
      });
    }
    return {
      id: at === 0 ? 'capacity' : `capacity-${at + 1}`,
      topic: 'capacity',
      title: `${metric.name} at each count tried`,
      x: 'Clients',
      y: `${isOfLastJoins ? 'Of the last joins' : metric.name} (${unit})`,
      series,
      whenEmpty: 'No client joined',
    };
  });
}

/**
 * @param {Analysis} analysis
 * @returns {import('./sections.js').Section | false}
 */
export function experimentSection({ searches }) {
  const list = searches.flatMap(({ variant, experiments }) =>
    experiments.map(({ question, answer, trials }) => {
      const numbers = trials.map(({ stored }) => stored.trial).join(' and ');
      return `${searches.length > 1 ? `${variant.label}: ` : ''}${question} ${answer()} (Trial${trials.length > 1 ? 's' : ''} ${numbers}.)`;
    }),
  );
  return list.length > 0 && { id: 'experiments', topic: 'experiments', title: '', list };
}
