/** The charts that are bars: variants side by side, and how the readings of a timer are spread. */
import { figureOf } from '../../analysis/compare/comparison.js';
import { latenciesOf } from '../../analysis/compare/variants.js';
import { formatNumber } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { capitalised } from '../text/sentences.js';
import { decidingMetric } from './key-figures.js';
import { AXES } from './series.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('./chart-specs.js').ChartSpec} ChartSpec */

const BINS = 16;

/**
 * @param {Analysis} analysis
 * @returns {ChartSpec[]}
 */
export function variantBars(analysis) {
  const { variants } = analysis;
  const metric = variants.length > 1 && analysis.searches.length === 0 && decidingMetric(analysis);
  if (!metric) return [];
  const [unit, divisor] = AXES[metric.unit];
  const bars = variants.flatMap((variant, colour) => {
    const value = figureOf(variant, metric);
    if (value === null) return [];
    return { label: [variant.label, UNITS[metric.unit].format(value)], value: value / divisor, colour };
  });
  const title = capitalised(metric.title);
  const x = `${title} (${unit})`;
  return bars.length > 1
    ? [{ id: 'variants', topic: 'variants', title: `${title} of each variant`, x, y: '', bars }]
    : [];
}

/**
 * Equal steps up to the 99th percentile, and one more bar for the rest.
 * @param {Analysis} analysis
 * @returns {ChartSpec[]}
 */
export function histograms({ variants: [variant, ...others] }) {
  if (others.length > 0 || !variant.trial) return [];
  const name =
    Object.entries(latenciesOf(variant)).find(([, { role }]) => role === 'main')?.[0] ?? 'roundtrip';
  const timer = variant.trial.timers.get(name);
  if (!timer || timer.count < 2) return [];
  const topMs = timer.percentile(99);
  const stepMs = (topMs - timer.minMs) / BINS || 1;
  const counts = Array(BINS + 1).fill(0);
  for (const [ms, count] of timer.values())
    counts[ms > topMs ? BINS : Math.min(BINS - 1, Math.max(0, Math.ceil((ms - timer.minMs) / stepMs) - 1))] +=
      count;
  const bars = counts.slice(0, counts.findLastIndex(Boolean) + 1).map((value, bin) => ({
    label: [bin === BINS ? 'more' : formatNumber(timer.minMs + (bin + 1) * stepMs)],
    value,
    colour: 0,
  }));
  return [
    {
      id: 'histogram',
      topic: 'waiting',
      title: `Histogram of ${name}${variant.trials.length > 1 ? ` in trial ${variant.trial.stored.trial}` : ''}`,
      x: 'Up to (ms)',
      y: 'Readings',
      bars,
    },
  ];
}
