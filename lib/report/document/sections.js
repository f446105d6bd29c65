/** The tables of a report, as text. The terminal, Markdown and HTML each lay out these same sections. */
import { describeAgainst } from '../text/gates.js';
import { explainError } from '../text/hints.js';
import {
  commandLine,
  formatBytes,
  formatCount,
  formatMs,
  formatNumber,
  formatSeconds,
} from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { comparisonSection, distributionSections, growthSection, overview } from './comparison-sections.js';
import { diagnosisSections } from './diagnosis-sections.js';
import { forecastSections } from './forecast.js';
import { experimentSection, searchSection } from './search-section.js';
import { trendSection } from './trend.js';
import { describeTransport, trialSections } from './trial-sections.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/**
 * @typedef {object} Section
 * @property {string} id
 * @property {import('./index.js').Topic} topic the question that it helps to answer
 * @property {string} title
 * @property {string[][]} [table] its first row is the head
 * @property {number} [textColumns] how many columns, from the left, hold words and not figures; 1 without it
 * @property {number[]} [failedRows] the places in the table of the rows that should stand out
 * @property {string[]} [list]
 * @property {string} [code]
 * @property {boolean} [isDetail] left out of the terminal, and folded in a page
 */

const MOST_ERROR_KINDS = 20;

/**
 * @param {Analysis} analysis
 * @returns {Section[]}
 */
export function sectionsOf(analysis) {
  const { variants, trials, searches } = analysis;
  const measured = variants.filter((variant) =>
    variant.trials.some(({ figures }) => figures.durationMs !== null),
  );
  const isSingle = variants.length === 1;
  const details = measured.flatMap((variant) =>
    trialSections(variant).map((section) => {
      const which = [
        !isSingle && variant.label,
        trials.length > 1 &&
          (section.id === 'latency' && variant.trials.length > 1
            ? `the median of ${variant.trials.length} trials`
            : `trial ${variant.trial.stored.trial}`),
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
  const ofTrend = analysis.trend && [
    trendSection(analysis.trend),
    errorSection(analysis),
    thresholdSection(analysis),
    setupSection(analysis),
  ];
  const sections = ofTrend ?? [
    ...forecastSections(analysis),
    searchSection(analysis),
    experimentSection(analysis),
    !isSingle && searches.length === 0 && overview(analysis),
    comparisonSection(analysis),
    !isSingle && searches.length === 0 && growthSection(measured),
    ...(isSingle ? details : []),
    errorSection(analysis),
    thresholdSection(analysis),
    ...distributionSections(analysis),
    trials.length > 1 && searches.length === 0 && trialList(analysis),
    ...(isSingle ? [] : details),
    ...diagnosisSections(analysis),
    setupSection(analysis),
  ];
  return sections
    .flatMap((section) => (section && (section.table?.length ?? 2) > 1 ? [section] : []))
    .map((section) => (isSingle ? withoutVariant(section) : section));
}

/**
 * A column that names the only variant in every row would push the figures off a narrow screen.
 * @param {Section} section
 * @returns {Section}
 */
function withoutVariant(section) {
  const { table, textColumns = 1 } = section;
  const at = table?.[0].indexOf('variant') ?? -1;
  if (!table || at < 0 || textColumns < 2) return section;
  return { ...section, table: table.map((row) => row.toSpliced(at, 1)), textColumns: textColumns - 1 };
}

/**
 * @param {Analysis} analysis
 * @returns {Section | false}
 */
function errorSection({ trials, variants, searches }) {
  /** @type {Map<string, import('../../public.js').TrialSummary['errors'][number] & { variant: string }>} */
  const kinds = new Map();
  for (const trial of trials) {
    const variant = [
      variants.length > 1 && `${trial.variant}: `,
      searches.length > 0 && `At ${formatCount(trial.stored.params.connections, 'client')}: `,
    ]
      .filter(Boolean)
      .join('');
    for (const problem of trial.errors) {
      const error = { ...problem.error, ...explainError(problem, trial) };
      const key = `${variant} ${error.stage} ${error.code}`;
      kinds.set(key, { ...error, variant, count: error.count + (kinds.get(key)?.count ?? 0) });
    }
  }
  const list = [...kinds.values()].map(
    ({ variant, count, code, stage, side, message, hint }) =>
      `${variant}${formatNumber(count)} × ${code} at ${stage} (${side}): ${message.replace(/\.?$/, '.')} ${hint}`,
  );
  const more =
    list.length > MOST_ERROR_KINDS
      ? [`summary.json has ${formatCount(list.length - MOST_ERROR_KINDS, 'more kind')}.`]
      : [];
  return (
    list.length > 0 && {
      id: 'errors',
      topic: 'errors',
      title: 'Errors',
      list: [...list.slice(0, MOST_ERROR_KINDS), ...more],
    }
  );
}

/** @param {Analysis['thresholds'][number]} result */
export function describeMeasured(result) {
  const { threshold, value, baseline } = result;
  if (baseline) return describeAgainst(result);
  return value === null ? 'no data' : UNITS[threshold.unit].format(value);
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function thresholdSection({ thresholds, searches }) {
  const rows = thresholds.map((result) => [
    !result.passed ? 'FAIL' : result.verdict === 'unclear' ? 'cannot tell' : 'pass',
    result.threshold.expression,
    result.variant,
    describeMeasured(result),
  ]);
  return {
    id: 'thresholds',
    topic: 'thresholds',
    title: 'Thresholds',
    table: [
      [
        'result',
        'threshold',
        'variant',
        searches.length > 0 || thresholds.some(({ baseline }) => baseline) ? 'measured' : 'worst trial',
      ],
      ...rows,
    ],
    failedRows: thresholds.flatMap(({ passed }, at) => (passed ? [] : at + 1)),
    textColumns: 3,
  };
}

/**
 * @param {Analysis} analysis
 * @returns {Section}
 */
function trialList({ trials }) {
  const rows = trials.map(
    ({ stored, variant, isTesterLimited, figures: { status, clients, latencyMs, server } }) => [
      `${stored.trial}. ${variant}`,
      status + (isTesterLimited ? ', generator-limited' : ''),
      ...[clients.joined, clients.failed, clients.dropped].map(formatNumber),
      formatMs(latencyMs.roundtrip?.p95),
      formatSeconds(server.cpuSeconds),
      formatBytes(server.peakRssBytes),
    ],
  );
  return {
    id: 'trials',
    topic: 'method',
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
 * @returns {Section}
 */
function setupSection({ runs, trials: analysed }) {
  const list = runs.flatMap(({ header: { startedAt, machine, packages }, trials }) => {
    const targets = analysed.flatMap(
      (trial) => (trials.includes(trial.stored) && describeTransport(trial)) || [],
    );
    return [
      `Started ${startedAt}${targets.length > 0 ? `, speaking ${[...new Set(targets)].join(' and ')}` : ''}.`,
      `Tester: ${machine.cpu}, ${formatCount(machine.cores, 'core')}, ${formatNumber(machine.memoryBytes / 1e9)} GB, ${machine.platform}, Node ${machine.node}.`,
      `Packages: ${Object.entries(packages)
        .map(([name, version]) => `${name} ${version}`)
        .join(', ')}.`,
    ];
  });
  return { id: 'set-up', topic: 'method', title: 'Set-up', list, isDetail: true };
}

/** @type {(analysis: Analysis, program?: string[]) => string} */
export function commandOf({ runs }, program) {
  const [
    {
      header: { command, flags },
    },
  ] = runs;
  return commandLine(
    runs.length > 1
      ? ['compare', ...runs.map((run) => run.folder)]
      : [...(command === 'run' ? [] : [command]), ...flags],
    program,
  );
}

/** @param {Analysis} analysis */
export function titleOf({ runs, variants, searches, trend }) {
  const { scenario, command, flags } = runs[0].header;
  const name = scenario.name === 'scenario' ? 'your scenario' : scenario.name;
  if (trend) return `Trend of ${runs.length} runs: ${name}`;
  if (runs.length > 1) return `Comparison of ${runs.length} runs`;
  if (command === 'forecast') return `Forecast: ${name}`;
  if (searches.length > 0) return `${command === 'diagnose' ? 'Diagnosis' : 'Capacity'}: ${name}`;
  const counts = [...new Set(variants.map(({ params }) => formatNumber(params.connections)))].join(' / ');
  const isStarted = flags.some((flag) => flag.startsWith('--server-cmd='));
  const servers = [
    ...new Set(
      runs[0].trials.map(
        ({ params, target }) =>
          params.server ?? (params.channel ? null : isStarted ? 'your server' : target?.url),
      ),
    ),
  ].filter(Boolean);
  return `${name}: ${counts} client${counts === '1' ? '' : 's'}${servers.length === 1 ? ` on ${servers[0]}` : ''}`;
}
