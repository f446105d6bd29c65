/** The four or five figures that matter most for a run of this kind. */
import { valuesOf } from '../../analysis/compare/comparison.js';
import { diagnosedTrial } from '../../analysis/diagnosis-findings.js';
import { OWNER_NAMES } from '../text/profile.js';
import { latenciesOf, middleOf, typicalTrial } from '../../analysis/compare/variants.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {{ label: string, value: string, note: string }} Figure */

const MOST = 5;

/** @type {(label: string, value: string, note?: string) => Figure} */
const figure = (label, value, note = '') => ({ label, value, note });
/** @param {string} text */
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/**
 * @param {Analysis} analysis
 * @returns {Figure[]}
 */
export function keyFiguresOf(analysis) {
  const measured = analysis.variants.filter((variant) => typicalTrial(variant)?.summary.durationMs);
  if (measured.length === 0) return [];
  const figures =
    analysis.searches.length > 0
      ? ofSearches(analysis, measured[0])
      : measured.length > 1
        ? ofComparison(analysis, measured)
        : ofVariant(measured[0]);
  return figures.flatMap((each) => each || []).slice(0, MOST);
}

/**
 * @param {Variant} variant
 * @returns {(Figure | false | null | undefined | 0 | '')[]}
 */
function ofVariant(variant) {
  const { summary, strain, growth } = typicalTrial(variant);
  const { clients, messages, throughput, retention, server, roomUpdates, params } = summary;
  const latencies = Object.entries(latenciesOf(variant));
  /** @type {(role: string) => Figure[]} the slowest of that role */
  const timed = (role) =>
    latencies
      .filter(([, latency]) => latency.role === role)
      .sort((a, b) => b[1].p95 - a[1].p95)
      .slice(0, 1)
      .map(([name, { p50, p95 }]) =>
        figure(
          role === 'join' ? 'Time to join' : `Time for ${name}`,
          formatMs(p95),
          `p95; the median is ${formatMs(p50)}`,
        ),
      );
  const [main] = [...timed('main'), ...timed('detail')];
  const troubled = clients.failed + clients.dropped;
  const cores = (main || params.stages ? strain.act : strain.join).serverCores;
  const fate = troubled > 0 ? `${formatNumber(troubled)} failed or dropped` : 'none failed';
  return [
    params.stages
      ? figure('Clients at the peak', formatNumber(clients.peakOnline), fate)
      : figure('Clients joined', formatNumber(clients.joined), `of ${formatNumber(clients.asked)}; ${fate}`),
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
    retention?.basis &&
      figure(
        'Memory leak',
        { leak: formatBytes(retention.bytesPerVisit), none: 'none', unclear: 'cannot tell' }[
          retention.verdict
        ],
        retention.verdict === 'leak' ? 'a visit' : `over ${formatNumber(retention.visits)} visits`,
      ),
    ...timed('join'),
    !main &&
      growth.joinUpdates &&
      figure('Room updates', formatNumber(roomUpdates.messages), formatBytes(roomUpdates.bytes)),
    cores !== null &&
      figure(
        'Server CPU',
        formatShare(Math.round(100 * cores) / 100),
        `of one core${params.stages ? ', when it was slowest' : ''}`,
      ),
    server.peakRssBytes && figure('Server memory', formatBytes(server.peakRssBytes), 'at its peak'),
  ];
}

/**
 * The variant that the verdict is about, and what it is held against.
 * @param {Analysis} analysis
 * @param {Variant[]} variants
 */
function pairOf({ thresholds, recommendation }, variants) {
  const failed = thresholds.find(({ passed }) => !passed)?.variant;
  const others = variants.filter(({ baseline }) => baseline && baseline.trials.length > 0);
  const candidate =
    others.find(({ label }) => label === failed) ??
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
    ({ name, unit, path }) => name !== deciding?.name && (unit !== 'bytes' || path?.[0] === 'server'),
  );
  return [...(deciding ? [deciding] : []), ...metrics].map((metric) => {
    const [was, is] = [before, after].map((variant) =>
      UNITS[metric.unit].format(middleOf(valuesOf(variant, metric)) ?? null),
    );
    return figure(capitalised(metric.title), is, `with ${after.label}; ${was} with ${before.label}`);
  });
}

/**
 * @param {Analysis} analysis
 * @returns {import('../../analysis/compare/comparison.js').ComparedMetric | undefined} what a comparison turned on
 */
export function decidingMetric({ thresholds, recommendation, metrics }) {
  const gate = (thresholds.find(({ passed }) => !passed) ?? thresholds.find(({ baseline }) => baseline))
    ?.threshold;
  if (gate) return metrics.find(({ name }) => name === gate.name) ?? { ...gate, title: gate.name };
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
  const diagnosis = diagnosedTrial(own.variant)?.summary.diagnosis;
  const top = diagnosis?.owner === 'own' && diagnosis.functions.find(({ owner }) => owner === 'own');
  const at = `at ${formatCount(typicalTrial(first).summary.params.connections, 'client')}`;
  return [
    ...[...shown]
      .slice(0, 3)
      .map(({ variant, clients, limit, isLowerBound }) =>
        figure(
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
      figure(
        'Largest cost',
        formatShare(Math.round(100 * (top ? top.share : diagnosis.owners[diagnosis.owner])) / 100),
        top ? `in ${top.name}` : OWNER_NAMES[diagnosis.owner],
      ),
    ...ofVariant(first)
      .slice(1)
      .map((each) => each && { ...each, note: `${each.note.split(';')[0]}, ${at}` }),
  ];
}
