/** The four or five figures that matter most for a run of this kind. */
import { figureOf } from '../../analysis/compare/comparison.js';
import { completeTrials, latenciesOf } from '../../analysis/compare/variants.js';
import { OWNER_NAMES, ownCulprit, percent } from '../../analysis/judge/work.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { UNITS, keyOf } from '../../plan/thresholds.js';
import { PERIODS } from '../text/problems.js';
import { capitalised } from '../text/sentences.js';
import { trendFigures } from './trend.js';
import { forecastFigures } from './forecast.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/**
 * @typedef {object} Figure
 * @property {string} label
 * @property {string} value
 * @property {string} note
 * @property {number[]} trials those that it is taken from
 * @property {keyof PERIODS | null} period null for the whole trial
 */

const MOST = 5;

/** @type {(trials: Variant['trials'], period?: Figure['period']) => (label: string, value: string, note: string) => Figure} */
const from =
  (trials, period = null) =>
  (label, value, note) => ({ label, value, note, trials: trials.map(({ stored }) => stored.trial), period });

/**
 * @param {Analysis} analysis
 * @returns {Figure[]} each note says which period and which trials the figure is of
 */
export function keyFiguresOf(analysis) {
  if (analysis.trend) return trendFigures(analysis.trend).slice(0, MOST);
  if (analysis.isForecast && analysis.forecast?.model)
    return forecastFigures(analysis.forecast.model).slice(0, MOST);
  const measured = analysis.variants.filter((variant) => variant.trial?.figures.durationMs);
  if (measured.length === 0) return [];
  const figures =
    analysis.searches.length > 0
      ? ofSearches(analysis, measured[0])
      : measured.length > 1
        ? ofComparison(analysis, measured)
        : ofVariant(measured[0]);
  const isOneVariant = measured.length === 1 && analysis.searches.length === 0;
  return figures
    .flatMap((each) => each || [])
    .slice(0, MOST)
    .map((figure) => {
      const { note, period, trials } = figure;
      const which = trials.length > 1 ? `the median of ${trials.length} trials` : `in trial ${trials[0]}`;
      return {
        ...figure,
        note: [note, period && PERIODS[period], isOneVariant && analysis.trials.length > 1 && which]
          .filter(Boolean)
          .join(', '),
      };
    });
}

/**
 * @param {Variant} variant
 * @returns {(Figure | false | null | undefined | 0 | '')[]}
 */
function ofVariant(variant) {
  const { figures, periods, growth, leak, problems } = variant.trial;
  const figure = from([variant.trial]);
  const complete = completeTrials(variant);
  const { clients, messages, throughput, retention, server, roomUpdates, params, restart, lossy } = figures;
  const latencies = Object.entries(latenciesOf(variant));
  /** @type {(role: string) => Figure[]} the slowest of that role */
  const timed = (role) =>
    latencies
      .filter(([, latency]) => latency.role === role)
      .sort((a, b) => b[1].p95 - a[1].p95)
      .slice(0, 1)
      .map(([name, { p50, p95 }]) =>
        from(complete.length > 0 ? complete : [variant.trial])(
          role === 'join' ? 'Time to join' : `Time for ${name}`,
          formatMs(p95),
          variant.search ? 'p95' : `p95; p50 is ${formatMs(p50)}`,
        ),
      );
  const [main] = [...timed('main'), ...timed('detail')];
  const missing = clients.failed + clients.dropped;
  // The verdict is about the period of its problem.
  const period = problems.find(({ kind }) => kind === 'delay')?.period ?? (main ? periods.act : periods.join);
  const fate = missing > 0 ? `${formatNumber(missing)} failed or dropped` : 'none failed';
  return [
    params.stages
      ? figure('Clients at the peak', formatNumber(clients.peakOnline), fate)
      : figure('Clients joined', formatNumber(clients.joined), `of ${formatNumber(clients.asked)}; ${fate}`),
    restart?.downMs &&
      figure(
        'Back after the restart',
        restart.recoveryMs === null ? 'never' : formatMs(restart.recoveryMs),
        `the server was down for ${formatMs(restart.downMs)}`,
      ),
    throughput?.bytesPerSecond &&
      figure('Throughput', `${formatBytes(throughput.bytesPerSecond)}/s`, 'at the receivers'),
    main,
    messages &&
      (messages.queued > 0
        ? figure(
            'Still queued',
            formatShare(messages.queued / messages.expected),
            `of ${formatNumber(messages.expected)} deliveries`,
          )
        : figure('Lost', formatShare(messages.lossRate), `of ${formatNumber(messages.expected)} deliveries`)),
    lossy &&
      figure(
        'Dropped by design',
        formatShare(lossy.lossRate),
        `of ${formatNumber(lossy.expected)} deliveries`,
      ),
    retention?.basis &&
      leak &&
      figure(
        'Memory leak',
        { leak: formatBytes(retention.bytesPerVisit), none: 'none', unclear: 'cannot tell' }[leak.verdict],
        leak.verdict === 'leak' ? 'a visit' : `over ${formatNumber(retention.visits)} visits`,
      ),
    ...timed('join'),
    !main &&
      growth.joinUpdates &&
      figure('Room updates', formatNumber(roomUpdates.messages), formatBytes(roomUpdates.bytes)),
    period.serverCores !== null &&
      from([variant.trial], period.name)('Server CPU', percent(period.serverCores), 'of one core'),
    server.peakRssBytes && figure('Server memory', formatBytes(server.peakRssBytes), 'at its peak'),
  ];
}

/**
 * The variant that the verdict is about, and what it is held against.
 * @param {Analysis} analysis
 * @param {Variant[]} variants
 */
function pairOf({ problems, recommendation }, variants) {
  const others = variants.filter(({ baseline }) => baseline && baseline.trials.length > 0);
  const candidate =
    problems.find(
      ({ variant, gate, regressions, threshold }) =>
        others.includes(variant) && (gate || regressions || threshold),
    )?.variant ??
    others.find((variant) => variant === recommendation?.best?.variant) ??
    others.at(-1);
  return candidate?.baseline ? [candidate.baseline, candidate] : variants.slice(0, 2);
}

/**
 * @param {Analysis} analysis
 * @param {Variant[]} variants
 */
function ofComparison(analysis, variants) {
  const [before, after] = pairOf(analysis, variants);
  const deciding = decidingMetric(analysis);
  const metrics = analysis.metrics.filter(
    (metric) =>
      keyOf(metric) !== (deciding && keyOf(deciding)) &&
      (metric.unit !== 'bytes' || metric.path?.[0] === 'server'),
  );
  return [...(deciding ? [deciding] : []), ...metrics].map((metric) => {
    const [was, is] = [before, after].map((variant) => UNITS[metric.unit].format(figureOf(variant, metric)));
    return from(completeTrials(after))(
      capitalised(metric.title),
      is,
      `with ${after.label}; ${was} with ${before.label}`,
    );
  });
}

/**
 * @param {Analysis} analysis
 * @returns {import('../../analysis/compare/comparison.js').ComparedMetric | undefined} what a comparison turned on
 */
export function decidingMetric({ thresholds, recommendation, metrics }) {
  const gate = (thresholds.find(({ passed }) => !passed) ?? thresholds.find(({ baseline }) => baseline))
    ?.threshold;
  if (gate) return metrics.find((metric) => keyOf(metric) === keyOf(gate)) ?? { ...gate, title: gate.name };
  return recommendation?.metric ?? metrics.find(({ path }) => path?.[0] === 'throughput') ?? metrics[0];
}

/**
 * @param {Analysis} analysis
 * @param {Variant} first
 */
function ofSearches({ searches, recommendation }, first) {
  const [own] = searches;
  const best = searches.find(({ variant }) => variant === recommendation?.best?.variant);
  const shown = new Set([own, ...(best ? [best] : []), ...searches]);
  const { profiled } = own;
  /** @type {import('../../public.js').Diagnosis | undefined} */
  const diagnosis = own.limit?.problem?.cause?.evidence.diagnosis;
  const top = diagnosis && ownCulprit(diagnosis);
  const at = `at ${formatCount(first.trial.figures.params.connections, 'client')}`;
  return [
    ...[...shown]
      .slice(0, 3)
      .map(({ variant, clients, limit, isLowerBound }) =>
        from(variant.trials)(
          searches.length > 1 ? `Clients with ${variant.label}` : 'Clients it holds',
          `${isLowerBound ? '≥ ' : ''}${formatNumber(clients)}`,
          !limit
            ? 'no limit was found'
            : isLowerBound
              ? `cannot tell at ${formatNumber(limit.clients)}`
              : `but not ${formatNumber(limit.clients)}`,
        ),
      ),
    diagnosis?.owner &&
      profiled &&
      from([profiled])(
        'Largest cost',
        percent(top ? top.share : diagnosis.owners[diagnosis.owner]),
        top ? `in ${top.name}` : OWNER_NAMES[diagnosis.owner],
      ),
    ...ofVariant(first)
      .slice(1)
      .map((each) => each && { ...each, note: `${each.note}, ${at}` }),
  ];
}
