/** From stored runs to everything that reports say. It reads nothing but the record. */
import { formatCount } from '../base/format.js';
import { differingKeys } from '../plan/labels.js';
import { parseThreshold } from '../plan/thresholds.js';
import { FORMAT_VERSION } from '../record/format.js';
import { concludeSearch, judgeStep, rankSearches } from './capacity.js';
import { compareVariants, metricsFor, recommend } from './comparison.js';
import { findingsOf } from './findings.js';
import { judge } from './thresholds.js';
import { groupVariants } from './variants.js';

/** @typedef {import('../record/reader.js').StoredRun} StoredRun */
/** @typedef {ReturnType<typeof analyse>} Analysis */

/**
 * @param {StoredRun[]} runs one, or several with the baseline first
 * @param {string[]} [expressions] thresholds in place of those stored
 */
export function analyse(runs, expressions = []) {
  const [{ header }] = runs;
  const sweep = groupVariants(runs);
  const declared = {
    timers: runs.flatMap((run) => run.header.scenario.timers),
    counters: runs.flatMap((run) => run.header.scenario.counters),
  };
  const parse = (/** @type {string[]} */ list) =>
    list.map((expression) => parseThreshold(expression, declared));

  // A search is summed up by the trial at its answer, judged by the thresholds that steered it.
  const searches = sweep.variants.flatMap((variant) => {
    const { ceiling, thresholds } = variant.run.header;
    return ceiling
      ? [
          {
            variant,
            ...concludeSearch(
              variant.trials.map((trial) => judgeStep(trial, parse(thresholds))),
              ceiling,
            ),
          },
        ]
      : [];
  });
  const trials = sweep.variants.flatMap((variant) =>
    variant.trials.map((trial) => ({ trial, order: runs.indexOf(variant.run) })),
  );
  for (const { variant, witness } of searches) variant.trials = witness ? [witness] : [];

  const { variants } = sweep;
  const metrics = searches.length > 0 ? [] : metricsFor(variants);
  const comparisons = compareVariants(variants, metrics);
  const recommendation = recommend(sweep, metrics, comparisons);
  const thresholds = variants.flatMap((variant) =>
    parse(expressions.length > 0 ? expressions : runs.length > 1 ? [] : header.thresholds).map(
      (threshold) => ({
        threshold,
        variant: variant.label,
        ...judge(variant.trials, threshold),
      }),
    ),
  );
  const capacities = searches.map(({ variant, clients, limitedBy }) => ({
    variant: variant.label,
    clients,
    limitedBy,
  }));
  const status = runs.find((run) => run.status !== 'complete')?.status ?? 'complete';
  const ordered = trials
    .sort((a, b) => a.order - b.order || a.trial.stored.trial - b.trial.stored.trial)
    .map(({ trial }) => trial);

  /** @type {import('../public.js').Summary} */
  const summary = {
    formatVersion: FORMAT_VERSION,
    status,
    command:
      runs.length > 1
        ? commandLine(['compare', ...runs.map((run) => run.folder)])
        : commandLine([...(header.command === 'run' ? [] : [header.command]), ...header.flags]),
    trials: ordered.map((trial) => trial.summary),
    comparisons,
    recommendation,
    thresholds: thresholds.map(({ threshold: { expression }, variant, passed, value }) => ({
      expression,
      variant,
      passed,
      value,
    })),
    capacity: capacities[0] ?? null,
    capacities,
    findings: [
      ...(status === 'interrupted' ? ['The run was interrupted; this is what had been measured.'] : []),
      ...searches.map(({ variant, sentence }) =>
        variants.length > 1 ? `${variant.label}: ${sentence}` : sentence,
      ),
      ...rankSearches(searches),
      ...(recommendation ? [recommendation.text] : []),
      ...findingsOf(variants, variants.length > 1),
    ],
    warnings: [...new Set([...differencesBetween(runs), ...runs.flatMap(warningsOf), ...caveatsOf(ordered)])],
  };
  return { summary, runs, variants, trials: ordered, metrics, thresholds, searches };
}

/** @param {string[]} words */
function commandLine(words) {
  const quote = (/** @type {string} */ word) => {
    if (/^[\w=,.:/@%+-]+$/.test(word)) return word;
    // A plan's ${NAME} is left for the shell to fill in.
    return /^([\w=,.:/@%+ <>-]|\$\{\w+(:-[\w.:/-]*)?\})+$/.test(word) &&
      word.includes('$') &&
      !word.startsWith('--server-cmd')
      ? `"${word}"`
      : `'${word.replaceAll("'", "'\\''")}'`;
  };
  return ['signalbench', ...words.map(quote)].join(' ');
}

/** @param {StoredRun} run */
function warningsOf({ notices, damagedLines }) {
  return [
    ...notices,
    ...(damagedLines > 0
      ? [`The record has ${formatCount(damagedLines, 'damaged line')}, left out here.`]
      : []),
  ];
}

/** @param {import('./trial.js').TrialAnalysis[]} trials */
function caveatsOf(trials) {
  const measured = trials.filter(({ summary }) => summary.durationMs !== null);
  return [
    measured.some(({ stored }) => stored.samples.length === 0) &&
      "The server's CPU and memory were not measured. Add --pid for a local process, --metrics-url for a remote one, or let --server-cmd start it.",
    measured.some(
      ({ stored, summary }) =>
        stored.samples.length > 0 && !summary.server.rssBytes && summary.server.cpuSeconds === null,
    ) && "The source of the server's CPU and memory stopped answering during a trial, so they are left out.",
    measured.some(
      ({ stored: { shards, params }, timers }) =>
        timers.has('delivery') && shards > 1 && shards * (params.roomSize ?? Infinity) > params.connections,
    ) && 'A room spans workers: every delivery is counted, but only those within one worker are timed.',
    measured.some(({ summary }) => summary.params.loss) &&
      'Loss on TCP is simulated: bytes arrive whole and in order, after a retransmission stall. On UDP, datagrams are really dropped.',
    measured.some(({ summary }) => summary.params.channel === 'webtransport-h2') &&
      'This WebTransport runs over HTTP/2, not QUIC.',
    measured.some(({ summary }) => summary.params.channel === 'webrtc') &&
      "Both WebRTC peers are in the generator; the server's figures cover only their signaling.",
    measured.some(({ stored }) => stored.profile) &&
      "The profiler was on, which adds to the server's CPU time.",
  ].filter((text) => text !== false);
}

/** @param {StoredRun[]} runs */
function differencesBetween([first, ...others]) {
  /** @type {(run: StoredRun) => Set<string>} */
  const settingsOf = ({ header }) =>
    new Set(
      header.flags.filter((flag) =>
        /^--(arrival|app|room|join|timeout|workers|users|profile)(=|$)/.test(flag),
      ),
    );
  return others.flatMap((run) => {
    /** @type {(key: keyof import('../public.js').Params, of: StoredRun) => string} */
    const valuesOf = (key, of) =>
      [...new Set(of.header.variants.map((params) => String(params[key] ?? 'none')))].join(',');
    const params = differingKeys([...first.header.variants, ...run.header.variants])
      .filter((key) => valuesOf(key, first) !== valuesOf(key, run))
      .map((key) => `${key} ${valuesOf(key, first)} against ${valuesOf(key, run)}`);
    const [before, after] = [first, run].map(settingsOf);
    const flags = [...before, ...after]
      .filter((flag) => !before.has(flag) || !after.has(flag))
      .map((flag) => `only one has ${flag}`);
    const script =
      first.header.scenario.name === run.header.scenario.name &&
      first.header.scenario.hash !== run.header.scenario.hash
        ? ["the scenario's code"]
        : [];
    const changed = (/** @type {'machine' | 'packages'} */ part) =>
      Object.entries(first.header[part])
        .filter(([key, value]) => /** @type {any} */ (run.header[part])[key] !== value)
        .map(([key, value]) => `${key} ${value} against ${/** @type {any} */ (run.header[part])[key]}`);
    return Object.entries({
      plans: [...params, ...flags, ...script],
      machines: changed('machine'),
      'package versions': changed('packages'),
    })
      .filter(([, differences]) => differences.length > 0)
      .map(
        ([what, differences]) =>
          `The ${what} of ${first.folder} and ${run.folder} differ: ${differences.join('; ')}.`,
      );
  });
}
