/** The tables that set variants side by side. */
import { figureOf } from '../../analysis/compare/comparison.js';
import { isFailure } from '../../analysis/judge/problems.js';
import { formatNumber } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { distributionsOf } from './distributions.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('./sections.js').Section} Section */

/** @param {Variant} variant */
function rosterCheck({ trials }) {
  const checks = trials.flatMap(({ figures }) => figures.rosters ?? []);
  const sum = (/** @type {'checked' | 'wrong'} */ key) =>
    checks.reduce((total, check) => total + check[key], 0);
  if (checks.length === 0) return 'n/a';
  if (sum('wrong') > 0) return `${sum('wrong')} of ${sum('checked')} WRONG`;
  return checks[0].largestRoom < trials[0].figures.clients.joined
    ? `right, rooms of ${checks[0].largestRoom}`
    : 'right';
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
export function overview({ variants, metrics }) {
  const hasRosters = variants.some(({ trials }) => trials.some(({ figures }) => figures.rosters));
  const shown = metrics.filter(({ name }) => name !== 'roomUpdates.bytes');
  const rows = variants.map((variant) => {
    const { trials, label, baseline } = variant;
    const done = trials.filter(({ figures }) => figures.status === 'complete').length;
    const failure = trials.flatMap(({ problems }) => problems).find(isFailure);
    const figures = shown.map((metric) => UNITS[metric.unit].format(figureOf(variant, metric)));
    const outcome = failure
      ? `FAILED: ${failure.error?.code ?? failure.id}`
      : done === trials.length && done > 0
        ? `${done} ok`
        : `${done} ok, interrupted`;
    return [
      label + (baseline ? '' : ' *'),
      outcome,
      ...(hasRosters ? [rosterCheck(variant)] : []),
      ...figures,
    ];
  });
  const head = ['variant', 'trials', ...(hasRosters ? ['rosters'] : []), ...shown.map(({ title }) => title)];
  return {
    id: 'variants',
    topic: 'variants',
    title: 'Variants (means across trials; * is a baseline)',
    table: [head, ...rows],
    textColumns: hasRosters ? 3 : 2,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
export function comparisonSection({ comparisons, variants, metrics }) {
  const rows = comparisons.map(({ metric, candidate, ratio, interval, verdict }, at, all) => {
    const variant = /** @type {Variant} */ (variants.find(({ label }) => label === candidate));
    const isBroken = verdict === 'better' && variant.trials.some((trial) => trial.figures.rosters?.wrong);
    return [
      all[at - 1]?.candidate === candidate ? '' : candidate,
      String(metrics.find(({ name }) => name === metric)?.title),
      verdict + (isBroken ? ', rosters wrong' : ''),
      formatNumber(ratio),
      interval?.map(formatNumber).join(' to ') ?? 'n/a',
    ];
  });
  return {
    id: 'comparisons',
    topic: 'variants',
    title: 'Against the baseline',
    table: [['variant', 'metric', 'verdict', 'ratio', '95% interval'], ...rows],
    textColumns: 3,
    isDetail: rows.length > (comparisons.some(({ interval }) => interval) ? 42 : 12),
  };
}

/**
 * @param {Variant[]} variants
 * @returns {Section}
 */
export function growthSection(variants) {
  const rows = variants.flatMap((variant) => {
    const { growth, params, slowFromClients, status } = variant.trial.figures;
    const exponents = [growth.messages, growth.bytes, growth.cpu].map(
      (exponent) => exponent?.toFixed(1) ?? 'n/a',
    );
    return params.channel || status !== 'complete'
      ? []
      : [[variant.label, ...exponents, slowFromClients ? `at ${formatNumber(slowFromClients)}` : 'never']];
  });
  const saysNothing = rows.every(([, ...cells]) => cells.every((cell) => ['n/a', 'never'].includes(cell)));
  return {
    id: 'growth',
    topic: 'variants',
    title: 'Growth with the client count (exponent: 1 is linear, 2 is n²)',
    table: [['variant', 'messages', 'bytes', 'CPU', 'over 500 ms'], ...(saysNothing ? [] : rows)],
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
export function distributionSections(analysis) {
  return distributionsOf(analysis).map(({ name, title, unit, boxes }) => {
    const rows = boxes.map(({ variant, box: { min, q1, median: middle, q3, max, outlierCount } }) => [
      variant.label + (variant.baseline || analysis.variants.length === 1 ? '' : ' (baseline)'),
      ...[min, q1, middle, q3, max].map(UNITS[unit].format),
      formatNumber(outlierCount),
    ]);
    return {
      id: `distribution-${name}`,
      topic: analysis.variants.length > 1 ? 'variants' : 'method',
      title,
      table: [['variant', 'min', 'Q1', 'median', 'Q3', 'max', 'outliers'], ...rows],
      isDetail: name !== 'throughput.bytesPerSecond',
    };
  });
}
