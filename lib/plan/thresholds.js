/** The `--threshold` language. */
import { UsageError } from '../base/errors.js';
import { formatBytes, formatMs, formatNumber, formatSeconds, formatShare } from '../base/format.js';
import { STANDARD_TIMERS } from '../record/metrics.js';
import { didYouMean, parseDuration, parseShare, parseSize } from './values.js';

/** @typedef {keyof typeof UNITS} Unit */
/**
 * @typedef {object} Metric either a statistic of a timer, or a figure at a path in a trial's summary
 * @property {Unit} unit
 * @property {string} [timer]
 * @property {string} [statistic] `min`, `mean`, `max`, `count`, or `p` and a percentile
 * @property {string[]} [path]
 */
/** @typedef {Metric & { expression: string, name: string, operator: string, limit: number }} Threshold */
/**
 * @typedef {Omit<Threshold, 'limit'> & { factor: number, offset: number }} RelativeThreshold its limit is the
 *   baseline's figure times the factor, plus the offset
 */
/** @typedef {{ timers: string[], counters: string[] }} Declared the names that a scenario adds */

const PLAIN = /^\d+(\.\d+)?$/;
/** @param {(text: string) => number} parse */
const plainOr = (parse) => (/** @type {string} */ text) => (PLAIN.test(text) ? Number(text) : parse(text));
const parsePlain = plainOr(() => {
  throw new UsageError('expected a number');
});

export const UNITS = {
  ms: { parse: plainOr(parseDuration), format: formatMs },
  seconds: { parse: plainOr((text) => parseDuration(text) / 1000), format: formatSeconds },
  bytes: { parse: plainOr(parseSize), format: formatBytes },
  share: { parse: parseShare, format: formatShare },
  percent: {
    parse: (/** @type {string} */ text) => parsePlain(text.replace(/ ?%$/, '')),
    format: (/** @type {number | null} */ value) => formatShare(value === null ? null : value / 100),
  },
  number: { parse: parsePlain, format: formatNumber },
};

/** A join or a delivery that takes longer than this is slow, unless the user's thresholds say otherwise. */
export const SLOW_MS = 500;
/** After a restart, the clients' return is a limit of its own when it takes this much longer than their own pauses. */
export const STORM_MS = 2000;

/** @type {Record<string, [Unit, string?]>} each figure's unit, and its path when that is not its name */
const FIGURES = {
  errorRate: ['share'],
  lossRate: ['share', 'messages.lossRate'],
  'messages.late': ['number'],
  'messages.queued': ['number'],
  'messages.duplicated': ['number'],
  'server.cpuSeconds': ['seconds'],
  'server.cpu': ['percent', 'server.cpuPercent.mean'],
  'server.cpu.max': ['percent', 'server.cpuPercent.max'],
  'server.peakRssBytes': ['bytes'],
  'server.memory': ['bytes', 'server.peakRssBytes'],
  'server.loopDelay': ['ms', 'server.loopDelayMs.max'],
  'generator.cpuSeconds': ['seconds'],
  'generator.peakRssBytes': ['bytes'],
  'generator.bytesRead': ['bytes'],
  'roomUpdates.messages': ['number'],
  'roomUpdates.bytes': ['bytes'],
  'roomUpdates.exponent': ['number'],
  'rosters.wrong': ['number'],
  'restart.downMs': ['ms'],
  'restart.recoveryMs': ['ms'],
  'restart.stormMs': ['ms'],
  'lossy.lossRate': ['share'],
  'retention.bytesPerVisit': ['bytes'],
  'throughput.bytesPerSecond': ['bytes'],
  'throughput.operationsPerSecond': ['number'],
};
const STATISTIC = /^(min|mean|max|count|p(100|\d\d?(\.\d+)?))$/;

/**
 * @param {string} name
 * @param {Declared} declared
 * @returns {Metric}
 */
export function parseMetric(name, declared) {
  const same = (/** @type {string} */ text) => (/** @type {string} */ known) =>
    known.toLowerCase() === text.toLowerCase();
  const figure = Object.keys(FIGURES).find(same(name));
  if (figure) return { unit: FIGURES[figure][0], path: (FIGURES[figure][1] ?? figure).split('.') };

  const [subject, ...rest] = name.replace(/^latencyMs\./, '').split(/[.:]/);
  const statistic = rest
    .join('.')
    .toLowerCase()
    .replace(/^p\((.*)\)$/, 'p$1')
    .replace(/^avg$/, 'mean')
    .replace(/^med(ian)?$/, 'p50');
  const timers = [...new Set([...STANDARD_TIMERS, ...declared.timers])];
  const timer = timers.find(same(subject));
  if (timer && STATISTIC.test(statistic))
    return { unit: statistic === 'count' ? 'number' : 'ms', timer, statistic };
  if (timer) throw new UsageError(`${timer} needs a statistic: .min, .mean, .max, .count or one like .p95`);

  const counter = declared.counters.find(same(subject));
  if (counter && ['', 'count', 'rate'].includes(statistic)) {
    return { unit: 'number', path: ['counters', counter, statistic === 'rate' ? 'perSecond' : 'count'] };
  }
  const known = [...Object.keys(FIGURES), ...timers.map((each) => `${each}.p95`), ...declared.counters];
  throw new UsageError(
    `there is no metric "${name}"; ${didYouMean(name, known)} A scenario lists its own in "timers" and "counters"`,
  );
}

/**
 * @param {string} expression
 * @param {Declared} declared
 * @returns {Threshold | RelativeThreshold}
 */
export function parseThreshold(expression, declared) {
  const [, name, operator, limit] = /^\s*([^\s<>=]+)\s*(<=|>=|==?|<|>)\s*(\S.*?)\s*$/.exec(expression) ?? [];
  try {
    if (!name)
      throw new UsageError(
        "expected a metric, <, <=, >, >= or ==, and a limit, in quotes: 'roundtrip.p95<500ms'",
      );
    const metric = parseMetric(name, declared);
    const bound = /baseline/i.test(limit)
      ? parseMargin(limit, operator, metric.unit)
      : { limit: UNITS[metric.unit].parse(limit) };
    return { ...metric, expression, name, operator, ...bound };
  } catch (/** @type {any} */ error) {
    throw new UsageError(`--threshold "${expression}": ${error.message}`);
  }
}

/**
 * @param {string} text
 * @param {string} operator
 * @param {Unit} unit
 */
function parseMargin(text, operator, unit) {
  const [whole, sign = '+', margin = '0%'] = /^baseline(?:\s*([+-])\s*(\d.*))?$/i.exec(text) ?? [];
  if (!whole)
    throw new UsageError('expected baseline, alone or with a margin, as in baseline+20% or baseline+5ms');
  if (operator.startsWith('='))
    throw new UsageError('two runs are seldom equal; use <, <=, > or >= with baseline');
  const signed = (/** @type {number} */ amount) => (sign === '-' ? -amount : amount);
  if (!margin.endsWith('%')) return { factor: 1, offset: signed(UNITS[unit].parse(margin)) };
  const factor = (100 + signed(UNITS.percent.parse(margin))) / 100;
  if (factor <= 0) throw new UsageError('that leaves nothing of the baseline; take off less than 100%');
  return { factor, offset: 0 };
}

/**
 * Sorts thresholds into those that each trial must meet, and those that compare a variant with a baseline.
 * @param {string[]} expressions
 * @param {Declared} declared
 */
export function parseThresholds(expressions, declared) {
  const all = expressions.map((expression) => parseThreshold(expression, declared));
  return {
    absolute: all.filter((each) => 'limit' in each),
    relative: all.filter((each) => 'factor' in each),
  };
}

/** @param {Metric} metric the one name that it has, however it was written */
export const keyOf = ({ path, timer, statistic }) => path?.join('.') ?? `latencyMs.${timer}.${statistic}`;

/**
 * The metrics that a threshold is likely to name.
 * @param {Declared} declared
 * @returns {Metric[]}
 */
export function usualMetrics(declared) {
  const [timers, counters] = [declared.timers, declared.counters].map((names) =>
    names.filter((name) => /^[\w-]+$/.test(name)),
  );
  const statistics = ['min', 'mean', 'max', 'count', 'p50', 'p90', 'p95', 'p99'];
  return [
    ...Object.keys(FIGURES).map((name) => parseMetric(name, declared)),
    ...timers.flatMap((timer) =>
      statistics.map((statistic) => parseMetric(`${timer}.${statistic}`, declared)),
    ),
    ...counters.flatMap((name) => ['count', 'rate'].map((part) => parseMetric(`${name}.${part}`, declared))),
  ];
}

/**
 * What a search holds a server to when the user names nothing: whatever a person waits on.
 * @param {import('../record/schema.js').Metric[]} metrics the scenario's
 * @param {string} join
 * @param {boolean} [restarts]
 */
export function defaultThresholds(metrics, join, restarts) {
  const own = metrics
    .filter(({ name, role }) => role === 'main' || name === 'beforeConnect')
    .map(({ name }) => name);
  const timers = ['roundtrip', ...(join === 'after' ? ['roomJoin'] : []), ...own];
  return [
    ...timers.map((name) => `${name}.p95<${SLOW_MS}ms`),
    ...(restarts ? [`restart.stormMs<${STORM_MS}ms`] : []),
    'errorRate<=0',
  ];
}
