/** Three or more runs of one plan, in the order of their dates, and the run at which a figure got worse. */
import { median } from 'simple-statistics';
import { differingKeys } from '../../plan/labels.js';
import { ratioOf } from '../measure/statistics.js';
import { REGRESSION, TREND } from '../rules.js';
import { figureOf, valuesOf, verdictOf } from './comparison.js';

/** @typedef {import('./variants.js').Variant} Variant */
/** @typedef {import('./comparison.js').ComparedMetric} ComparedMetric */
/** @typedef {{ variant: Variant, value: number }} Reading */
/**
 * @typedef {object} Change
 * @property {ComparedMetric} metric
 * @property {Variant} variant that of the run at which it got worse
 * @property {number} before the level until then
 * @property {number} after
 * @property {boolean} isSure otherwise it may be the noise between runs
 * @property {boolean} isGradual no single run made the difference, and this is the one from which it stayed worse
 * @property {Variant | null} mendedAt
 */
/** @typedef {NonNullable<ReturnType<typeof findTrend>>} Trend */

/** @type {ComparedMetric} */
const CAPACITY = { name: 'capacity', title: 'capacity', unit: 'number' };

/**
 * @param {Variant[]} variants
 * @param {import('../../record/stored-run.js').StoredRun[]} runs
 * @param {ComparedMetric[]} metrics none for searches, whose figure is the capacity
 */
export function findTrend(variants, runs, metrics) {
  const [{ header }] = runs;
  const isOfPlan = (/** @type {(typeof runs)[number]} */ { header: own }) =>
    own.command === header.command &&
    own.variants.length === header.variants.length &&
    own.variants.every((params, at) =>
      differingKeys([params, header.variants[at]]).every((key) => header.ceiling && key === 'connections'),
    );
  if (runs.length < TREND.fewestRuns || !runs.every(isOfPlan)) return null;
  const dated = runs.toSorted((a, b) => Date.parse(a.header.startedAt) - Date.parse(b.header.startedAt));
  /** For each variant of the plan, that of each run. */
  const lines = header.variants.map((_, at) =>
    dated.map((run) => variants.filter((each) => each.run === run)[at]),
  );
  const all = (header.ceiling ? [CAPACITY] : metrics).map((metric) => ({
    metric,
    lines: lines.map((line) =>
      line.flatMap((variant) => {
        const value = variant.search ? variant.search.clients : figureOf(variant, metric);
        return value === null ? [] : { variant, value };
      }),
    ),
  }));
  const figures = all.filter((each) => each.lines.flat().some(({ value }) => value > 0));
  const changes = figures.flatMap(({ metric, lines: own }) => own.flatMap((line) => changesIn(line, metric)));
  const rankOf = (/** @type {Change} */ { isSure, mendedAt }) => (mendedAt ? 2 : isSure ? 0 : 1);
  const sizeOf = (/** @type {Change} */ { before, after }) => Math.abs(Math.log(after / before));
  changes.sort((a, b) => rankOf(a) - rankOf(b) || sizeOf(b) - sizeOf(a));
  return { runs: dated, lines, figures, changes };
}

/**
 * @param {Reading[]} readings
 * @param {ComparedMetric} metric
 * @returns {Change[]}
 */
function changesIn(readings, metric) {
  const isMoreBetter = metric === CAPACITY || metric.path?.[0] === 'throughput';
  // On this scale more is worse, and a difference is a ratio.
  const costs = readings.map(({ value }) => (isMoreBetter ? -1 : 1) * Math.log(Math.max(value, 1e-9)));
  const steps = costs.slice(1).map((cost, at) => Math.abs(cost - costs[at]));
  const valueOf = (/** @type {number} */ cost) => Math.exp(isMoreBetter ? -cost : cost);
  /** @type {(cost: number, level: number, margin: number) => boolean} */
  const isWorse = (cost, level, margin) =>
    cost - level >= Math.max(Math.log(REGRESSION.repeated), margin) &&
    (metric.unit !== 'ms' || valueOf(cost) - valueOf(level) >= REGRESSION.ms);

  /** @type {Change[]} */
  const changes = [];
  for (let at = 1; at < costs.length; at++) {
    const from = Math.max(0, at - TREND.levelRuns);
    const level = median(costs.slice(from, at));
    const others = steps.toSpliced(at - 1, 1);
    // With few runs, the only other step may be the way back.
    const margin = others.length >= TREND.levelRuns ? TREND.timesTheUsualStep * median(others) : 0;
    if (!isWorse(costs[at], Math.max(level, costs[at - 1]), margin)) continue;
    const halfway = (level + costs[at]) / 2;
    const mended = costs.findIndex((cost, later) => later > at && cost < halfway && !isWorse(cost, level, 0));
    const length = (mended < 0 ? costs.length : mended) - at;
    const [before, after] = [readings.slice(from, at), [readings[at]]].map((side) =>
      side.flatMap(({ variant }) => (variant.search ? [] : valuesOf(variant, metric))),
    );
    const isSure =
      costs[at] - level >= Math.log(REGRESSION.single) ||
      (at >= 2 && length >= 2) ||
      (after.length > 1 && verdictOf(ratioOf(before, after).interval, isMoreBetter) === 'worse');
    if (mended >= 0 && !isSure) continue;
    const { variant, value } = readings[at];
    const mendedAt = readings[mended]?.variant ?? null;
    changes.push({
      metric,
      variant,
      before: valueOf(level),
      after: value,
      isSure,
      isGradual: false,
      mendedAt,
    });
  }

  const [first, last] = [costs.slice(0, TREND.levelRuns), costs.slice(-TREND.levelRuns)];
  const hasCrept =
    costs.length >= 2 * TREND.levelRuns &&
    changes.every(({ mendedAt }) => mendedAt) &&
    isWorse(Math.min(...last), median(first), TREND.timesTheUsualStep * median(steps));
  if (!hasCrept) return changes;
  const { variant } = readings[costs.findLastIndex((cost) => !isWorse(cost, median(first), 0)) + 1];
  const [before, after] = [first, last].map((side) => valueOf(median(side)));
  return [...changes, { metric, variant, before, after, isSure: true, isGradual: true, mendedAt: null }];
}
