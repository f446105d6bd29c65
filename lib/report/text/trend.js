/** A trend in words. */
import { formatCount } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { capitalised, joinSentences } from './sentences.js';

/** @typedef {import('../../analysis/compare/trend.js').Trend} Trend */
/** @typedef {import('../../analysis/compare/trend.js').Change} Change */

/**
 * @param {Pick<Trend, 'runs'>} trend
 * @returns {string[]} the date of each run, with the time in UTC where a day has several
 */
export function datesOf({ runs }) {
  const days = runs.map(({ header }) => header.startedAt.slice(0, 10));
  if (new Set(days).size === days.length) return days;
  return runs.map(({ header }) => header.startedAt.slice(0, 16).replace('T', ' '));
}

/** @param {Change['variant']} variant */
function nameOf({ label, run }) {
  const day = run.header.startedAt.slice(0, 10);
  return label.includes(day) ? label : `${label} (${day})`;
}

/** @param {Change} change */
function describeChange({ metric, variant, before, after, isSure, isGradual, mendedAt }) {
  const { format } = UNITS[metric.unit];
  const how = isGradual
    ? 'has crept, and been worse since'
    : isSure
      ? 'got worse at'
      : 'may have got worse at';
  const end = mendedAt ? `, and came right at ${nameOf(mendedAt)}` : '';
  return `${metric.title} ${how} ${nameOf(variant)}, from ${format(before)} to ${format(after)}${end}`;
}

/**
 * @param {Change[]} changes those of one run that still stand
 * @returns {import('./problems.js').Observation}
 */
export function describeChanges([first, ...others]) {
  return [
    describeChange(first),
    ...others.map((change) => `${capitalised(describeChange(change))}.`),
    !first.isSure && 'A change of that size in so few runs can be noise.',
  ];
}

/**
 * @param {Trend | null} trend
 * @returns {import('./sentences.js').Finding[]} what the problems do not say
 */
export function trendFindings(trend) {
  if (!trend) return [];
  const dates = datesOf(trend);
  const span = `${formatCount(dates.length, 'run')} from ${dates[0]} to ${dates.at(-1)}`;
  const mended = trend.changes.filter(({ mendedAt }) => mendedAt);
  const detail = joinSentences(...mended.map((change) => `${capitalised(describeChange(change))}.`));
  if (mended.length < trend.changes.length)
    return [{ id: 'trend', severity: 'note', detail: joinSentences(`These are ${span}.`, detail) }];
  const headline = `nothing ${mended.length > 0 ? 'stayed' : 'got'} worse in ${span}`;
  return [{ id: 'trend', severity: 'answer', headline, detail }];
}
