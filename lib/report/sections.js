/** The tables of a report, as text. The terminal, Markdown and HTML each lay out these same sections. */
import { median } from 'simple-statistics';
import { valuesOf } from '../analysis/comparison.js';
import { typicalTrial } from '../analysis/variants.js';
import {
  formatBytes,
  formatCount,
  formatMs,
  formatNumber,
  formatSeconds,
  formatShare,
} from '../base/format.js';
import { UNITS } from '../plan/thresholds.js';
import { distributionsOf } from './distributions.js';
import { trialSections } from './trial-sections.js';

/** @typedef {import('../analysis/analyse.js').Analysis} Analysis */
/** @typedef {import('../analysis/variants.js').Variant} Variant */
/**
 * @typedef {object} Section
 * @property {string} title
 * @property {string[][]} [table] its first row is the head
 * @property {number} [textColumns] how many columns, from the left, hold words and not figures; 1 without it
 * @property {string[]} [list]
 * @property {string} [code]
 * @property {boolean} [isDetail] left out of the terminal
 */

const MOST_ERROR_KINDS = 20;

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
export function sectionsOf(analysis) {
  const { variants, trials, searches } = analysis;
  const measured = variants.filter((variant) =>
    variant.trials.some(({ summary }) => summary.durationMs !== null),
  );
  const isSingle = variants.length === 1;
  const details = measured.flatMap((variant) =>
    trialSections(typicalTrial(variant)).map((section) => {
      const which = [
        !isSingle && variant.label,
        trials.length > 1 && `trial ${typicalTrial(variant).summary.trial}`,
      ]
        .filter(Boolean)
        .join(', ');
      return {
        ...section,
        title: section.title + (which && ` (${which})`),
        isDetail: section.isDetail || !isSingle || searches.length > 0,
      };
    }),
  );
  return [
    searchSection(analysis),
    !isSingle && searches.length === 0 && overview(analysis),
    comparisonSection(analysis),
    !isSingle && searches.length === 0 && growthSection(measured),
    ...(isSingle ? details : []),
    errorSection(analysis),
    thresholdSection(analysis),
    ...distributionSections(analysis),
    trials.length > 1 && searches.length === 0 && trialList(analysis),
    ...(isSingle ? [] : details),
    ...profileSections(analysis),
    setupSection(analysis),
  ].flatMap((section) => (section && (section.table?.length ?? 2) > 1 ? [section] : []));
}

/** @param {Variant} variant */
function rosterCheck({ trials }) {
  const checks = trials.flatMap(({ summary }) => summary.rosters ?? []);
  const sum = (/** @type {'checked' | 'wrong'} */ key) =>
    checks.reduce((total, check) => total + check[key], 0);
  if (checks.length === 0) return 'n/a';
  if (sum('wrong') > 0) return `${sum('wrong')} of ${sum('checked')} WRONG`;
  return checks[0].largestRoom < trials[0].summary.clients.joined
    ? `right, rooms of ${checks[0].largestRoom}`
    : 'right';
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function overview({ variants, metrics }) {
  const hasRosters = variants.some((variant) => rosterCheck(variant) !== 'n/a');
  const shown = metrics.filter(({ name }) => name !== 'roomUpdates.bytes');
  const rows = variants.map((variant) => {
    const { trials, label, baseline } = variant;
    const done = trials.filter(({ summary }) => summary.status === 'complete').length;
    const error = trials.find(({ summary }) => summary.errors.length > 0)?.summary.errors[0];
    const figures = shown
      .map((metric) => valuesOf(variant, metric))
      .map((values, at) => UNITS[shown[at].unit].format(values.length > 0 ? median(values) : null));
    const outcome = error
      ? `FAILED: ${error.code}`
      : done === trials.length && done > 0
        ? `${done} ok`
        : `${done} of ${trials.length}`;
    return [
      label + (baseline ? '' : ' *'),
      outcome,
      ...(hasRosters ? [rosterCheck(variant)] : []),
      ...figures,
    ];
  });
  const head = ['variant', 'trials', ...(hasRosters ? ['rosters'] : []), ...shown.map(({ title }) => title)];
  return {
    title: 'Variants (medians across trials; * is a baseline)',
    table: [head, ...rows],
    textColumns: hasRosters ? 3 : 2,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function comparisonSection({ summary, variants, metrics }) {
  const rows = summary.comparisons.map(({ metric, candidate, ratio, interval, verdict }, at, all) => {
    const variant = /** @type {Variant} */ (variants.find(({ label }) => label === candidate));
    const isBroken = verdict === 'better' && rosterCheck(variant).endsWith('WRONG');
    return [
      all[at - 1]?.candidate === candidate ? '' : candidate,
      String(metrics.find(({ name }) => name === metric)?.title),
      verdict + (isBroken ? ', rosters wrong' : ''),
      formatNumber(ratio),
      interval?.map(formatNumber).join(' to ') ?? 'n/a',
    ];
  });
  return {
    title: 'Against the baseline',
    table: [['variant', 'metric', 'verdict', 'ratio', '95% interval'], ...rows],
    textColumns: 3,
    isDetail: rows.length > (summary.comparisons.some(({ interval }) => interval) ? 42 : 12),
  };
}

/**
 * @param {Variant[]} variants
 * @returns {Section}
 */
function growthSection(variants) {
  const rows = variants.flatMap((variant) => {
    const { growth, params, slowFromClients } = typicalTrial(variant).summary;
    const exponents = [growth.messages, growth.bytes, growth.cpu].map(
      (exponent) => exponent?.toFixed(1) ?? 'n/a',
    );
    return params.channel
      ? []
      : [[variant.label, ...exponents, slowFromClients ? `at ${formatNumber(slowFromClients)}` : 'never']];
  });
  return {
    title: 'Growth with the client count (exponent: 1 is linear, 2 is n²)',
    table: [['variant', 'messages', 'bytes', 'CPU', 'over 500 ms'], ...rows],
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
function distributionSections(analysis) {
  return distributionsOf(analysis).map(({ title, unit, boxes }) => {
    const rows = boxes.map(({ variant, box: { min, q1, median: middle, q3, max, outlierCount } }) => [
      variant.label + (variant.baseline || analysis.variants.length === 1 ? '' : ' (baseline)'),
      ...[min, q1, middle, q3, max].map(UNITS[unit].format),
      formatNumber(outlierCount),
    ]);
    return {
      title,
      table: [['variant', 'min', 'Q1', 'median', 'Q3', 'max', 'outliers'], ...rows],
      isDetail: !title.startsWith('Bytes a second'),
    };
  });
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function searchSection({ searches }) {
  const rows = searches.flatMap(({ variant, steps }) =>
    steps.map(({ clients, outcome, limitedBy, trial: { summary } }) => [
      variant.label,
      outcome === 'passed' ? outcome : `failed: ${limitedBy}`,
      formatNumber(clients),
      formatMs(summary.latencyMs.roundtrip?.p95),
      formatShare(summary.errorRate),
      formatSeconds(summary.server.cpuSeconds),
    ]),
  );
  return {
    title: 'The search',
    table: [['variant', 'outcome', 'clients', 'roundtrip p95', 'errors', 'server CPU'], ...rows],
    textColumns: 2,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section | false}
 */
function errorSection({ trials, variants }) {
  /** @type {Map<string, import('../public.js').TrialSummary['errors'][number] & { variant: string }>} */
  const kinds = new Map();
  for (const { errors, variant } of trials.map(({ summary }) => summary)) {
    for (const error of errors) {
      const key = `${variant} ${error.stage} ${error.code}`;
      kinds.set(key, { ...error, variant, count: error.count + (kinds.get(key)?.count ?? 0) });
    }
  }
  const list = [...kinds.values()].map(
    ({ variant, count, code, stage, side, message, hint }) =>
      `${variants.length > 1 ? `${variant}: ` : ''}${formatNumber(count)} × ${code} at ${stage} (${side}): ${message.replace(/\.?$/, '.')} ${hint}`,
  );
  const more =
    list.length > MOST_ERROR_KINDS
      ? [`summary.json has ${formatCount(list.length - MOST_ERROR_KINDS, 'more kind')}.`]
      : [];
  return list.length > 0 && { title: 'Errors', list: [...list.slice(0, MOST_ERROR_KINDS), ...more] };
}

/** @param {Analysis['thresholds'][number]} result */
export function describeMeasured({ threshold, value }) {
  return value === null ? 'no data' : UNITS[threshold.unit].format(value);
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function thresholdSection({ thresholds }) {
  const rows = thresholds.map((result) => [
    result.passed ? 'pass' : 'FAIL',
    result.threshold.expression,
    result.variant,
    describeMeasured(result),
  ]);
  return {
    title: 'Thresholds',
    table: [['result', 'threshold', 'variant', 'worst trial'], ...rows],
    textColumns: 3,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function trialList({ summary }) {
  const rows = summary.trials.map(({ trial, variant, status, clients, latencyMs, server, generator }) => [
    `${trial}. ${variant}`,
    status + (generator.limited ? ', generator-limited' : ''),
    ...[clients.joined, clients.failed, clients.dropped].map(formatNumber),
    formatMs(latencyMs.roundtrip?.p95),
    formatSeconds(server.cpuSeconds),
    formatBytes(server.peakRssBytes),
  ]);
  return {
    title: 'Trials',
    table: [
      ['trial', 'status', 'joined', 'failed', 'dropped', 'roundtrip p95', 'server CPU', 'peak memory'],
      ...rows,
    ],
    textColumns: 2,
    isDetail: true,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
function profileSections({ variants }) {
  return variants.flatMap((variant) => {
    const { profile, trial } = typicalTrial(variant)?.stored ?? {};
    if (!profile) return [];
    return /** @type {const} */ ([
      ['cpu', 'CPU time'],
      ['heap', 'live heap'],
    ]).map(([kind, what]) => ({
      title: `Top functions by ${what} (${variant.label}, profiles/trial-${trial}.${kind}profile)`,
      table: [['function', 'share'], ...profile[kind].map(({ name, share }) => [name, formatShare(share)])],
      isDetail: kind === 'heap',
    }));
  });
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function setupSection({ runs }) {
  const list = runs.flatMap(({ header: { startedAt, machine, packages }, trials }) => {
    const targets = trials.flatMap(({ target }) =>
      target?.socketIo ? [`Socket.IO ${target.socketIo} over ${target.transport}`] : [],
    );
    return [
      `Started ${startedAt}${targets.length > 0 ? `, speaking ${[...new Set(targets)].join(' and ')}` : ''}.`,
      `Tester: ${machine.cpu}, ${formatCount(machine.cores, 'core')}, ${formatNumber(machine.memoryBytes / 1e9)} GB, ${machine.platform}, Node ${machine.node}.`,
      `Packages: ${Object.entries(packages)
        .map(([name, version]) => `${name} ${version}`)
        .join(', ')}.`,
    ];
  });
  return { title: 'Set-up', list, isDetail: true };
}

/** @param {Analysis} analysis */
export function titleOf({ runs, variants, searches }) {
  const { scenario } = runs[0].header;
  if (runs.length > 1) return `Comparison of ${runs.length} runs`;
  if (searches.length > 0) return `Capacity: ${scenario.name}`;
  const counts = [...new Set(variants.map(({ params }) => formatNumber(params.connections)))].join(' / ');
  const servers = [
    ...new Set(
      runs[0].trials.map(({ params, target }) => params.server ?? (params.channel ? null : target?.url)),
    ),
  ].filter(Boolean);
  return `${scenario.name}: ${counts} client${counts === '1' ? '' : 's'}${servers.length === 1 ? ` on ${servers[0]}` : ''}`;
}
