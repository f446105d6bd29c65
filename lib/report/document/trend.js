/** A trend's figures, table and charts. */
import { UNITS } from '../../plan/thresholds.js';
import { differingKeys, labelOf } from '../../plan/labels.js';
import { capitalised } from '../text/sentences.js';
import { datesOf } from '../text/trend.js';
import { AXES, scaled } from './series.js';

/** @typedef {import('../../analysis/compare/trend.js').Trend} Trend */

/** @param {Trend} trend what has changed comes first */
function inOrder({ figures, changes }) {
  const placeOf = (/** @type {Trend['figures'][number]} */ { metric }) =>
    [...changes, { metric }].findIndex((change) => change.metric === metric);
  return figures.toSorted((a, b) => placeOf(a) - placeOf(b));
}

/**
 * @param {Trend} trend
 * @returns {import('./key-figures.js').Figure[]}
 */
export function trendFigures(trend) {
  const at = Math.max(
    0,
    trend.lines.findIndex((line) => line.includes(trend.changes[0]?.variant)),
  );
  return inOrder(trend).flatMap(({ metric, lines }) => {
    const [first, last] = [lines[at][0], lines[at].at(-1)];
    if (!last) return [];
    const { format } = UNITS[metric.unit];
    return {
      label: capitalised(metric.title),
      value: format(last.value),
      note: `in the latest run; ${format(first.value)} in the first`,
      trials: last.variant.trials.map(({ stored }) => stored.trial),
      period: null,
    };
  });
}

/**
 * @param {Trend} trend
 * @returns {import('./sections.js').Section}
 */
export function trendSection(trend) {
  const { lines, figures, changes } = trend;
  const dates = datesOf(trend);
  const rows = lines.flatMap((line, at) =>
    line.map((variant, day) => [
      dates[day],
      variant.label,
      ...figures.map(({ metric, lines: readings }) => {
        const value = readings[at].find((each) => each.variant === variant)?.value ?? null;
        const isChange = changes.some((change) => change.variant === variant && change.metric === metric);
        return (isChange ? '* ' : '') + UNITS[metric.unit].format(value);
      }),
    ]),
  );
  return {
    id: 'trend',
    topic: 'trend',
    title: `Each run (means across its trials${changes.length > 0 ? '; * is where a figure got worse' : ''})`,
    table: [['date', 'run', ...figures.map(({ metric }) => metric.title)], ...rows],
    textColumns: 2,
  };
}

/**
 * @param {Trend} trend
 * @returns {import('./chart-specs.js').ChartSpec[]}
 */
export function trendCharts(trend) {
  const { variants } = trend.runs[0].header;
  return inOrder(trend).map(({ metric, lines }) => {
    const [unit, divisor] = AXES[metric.unit];
    const title = capitalised(metric.title);
    return {
      id: `trend-${metric.name.replace(/\W/g, '-')}`,
      topic: 'trend',
      title: `${title} in each run`,
      x: '',
      y: `${title} (${unit})`,
      xNames: datesOf(trend),
      xTitles: datesOf(trend).map((date, at) => `${trend.lines[0][at]?.label}, ${date}`),
      marks: trend.changes
        .filter((change) => change.metric === metric)
        .map(({ variant }) => ({ x: trend.runs.indexOf(variant.run), label: 'worse' })),
      series: lines.map((line, colour) => ({
        colour,
        label: variants.length > 1 ? labelOf(variants[colour], differingKeys(variants)) : metric.title,
        points: scaled(
          line.map(({ variant, value }) => [trend.runs.indexOf(variant.run), value]),
          divisor,
        ),
      })),
    };
  });
}
