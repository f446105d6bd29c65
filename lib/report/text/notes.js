/** What a variant's typical trial shows, when nothing is wrong with it. Each rule gives findings, or none. */
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { SLOW_MS } from '../../plan/thresholds.js';
import { metricOf } from '../../record/metrics.js';
import { diagnosedTrial } from '../../analysis/diagnosis-findings.js';
import { QUADRATIC } from '../../analysis/measure/growth.js';
import { latenciesOf, middleOf, typicalTrial } from '../../analysis/compare/variants.js';
import { hasTweak } from '../../analysis/findings/causes.js';

/** @typedef {import('./findings.js').Rule} Rule */

/** @type {(id: string, text: string | false | null | undefined) => import('./findings.js').Finding[]} */
const note = (id, text) => (text ? [{ id, severity: 'note', text }] : []);

/** @type {Rule} */
function deliveries(variant) {
  const { messages } = typicalTrial(variant).summary;
  if (!messages) return [];
  const { delivery } = latenciesOf(variant);
  const late = middleOf(variant.trials.flatMap(({ summary }) => summary.messages?.late ?? []));
  const timing = delivery ? `, in a median of ${formatMs(delivery.p50)} (p95 ${formatMs(delivery.p95)})` : '';
  const faults = [
    late && `${formatNumber(late)} took over ${SLOW_MS} ms`,
    messages.reordered && `${formatNumber(messages.reordered)} came out of order`,
  ].filter(Boolean);
  const rest = faults.length > 0 ? `; ${faults.join(', ')}` : '';
  return note(
    'deliveries',
    `${formatNumber(messages.delivered)} of ${formatNumber(messages.expected)} expected deliveries arrived${timing}${rest}.`,
  );
}

/** @type {Rule} each in the scenario's own words, if it has some and the trial gives no reason to doubt them */
function ownTimers(variant) {
  const { header, judgement } = typicalTrial(variant);
  const isClean = [...judgement.breaches, ...judgement.excused].every(({ kind }) => kind === 'threshold');
  const sentences = Object.entries(latenciesOf(variant)).flatMap(([name, { role, ...latency }]) => {
    if (!['main', 'detail'].includes(role) || name === 'delivery') return [];
    const says =
      (isClean && metricOf(header.metrics, 'timer', name).says) ||
      `The timer ${name} has a median of {p50} (p95 {p95}) over {count} readings.`;
    return says.replace(/\{(count|min|mean|p50|p95|p99|max)\}/g, (_, /** @type {keyof latency} */ key) =>
      (key === 'count' ? formatNumber : formatMs)(latency[key]),
    );
  });
  return note('timers', sentences.join(' '));
}

/** @type {Rule} */
function sessions(variant) {
  const { sessionsOffered: offered, sessionsRecovered: recovered } = typicalTrial(variant).summary.counters;
  if (!offered?.count || !recovered) return [];
  const why =
    recovered.count < offered.count
      ? ' Socket.IO restores one only after it has noticed the drop, within maxDisconnectionDuration, and if that client had got an event that asks for no ack.'
      : '';
  return note(
    'sessions',
    `The server recovered ${formatNumber(recovered.count)} of the ${formatCount(offered.count, 'session')} offered to it.${why}`,
  );
}

/** @type {Rule} */
function throughput(variant) {
  const { bytesPerSecond, operationsPerSecond } = typicalTrial(variant).summary.throughput ?? {};
  if (!bytesPerSecond) return [];
  const operations = operationsPerSecond ? `${formatNumber(operationsPerSecond)} operations and ` : '';
  const setUp = formatMs(latenciesOf(variant).roundtrip?.p50);
  return note(
    'throughput',
    `The receivers counted ${operations}${formatBytes(bytesPerSecond)} a second; a connection took ${setUp} to set up.`,
  );
}

/** @type {Rule} */
function joins(variant) {
  const { summary, strain, growth } = typicalTrial(variant);
  const { roundtrip } = latenciesOf(variant);
  if (!roundtrip || summary.params.channel || variant.search) return [];
  const busy = strain.join.isServerBusy
    ? `, with the server at ${formatShare(strain.join.serverCores)} of a core`
    : '';
  const isSlow = summary.slowFromClients || roundtrip.p95 > SLOW_MS;
  const course = isSlow ? 'went over' : roundtrip.max > SLOW_MS ? 'only briefly went over' : 'stayed under';
  const cold = growth.isCold
    ? ' The first joins met a cold server, and in so small a run that warm-up sets the p95.'
    : '';
  return note(
    'joins',
    `${formatCount(summary.clients.joined, 'client')} joined, and the roundtrip ${course} ${SLOW_MS} ms (p95 ${formatMs(roundtrip.p95)})${busy}.${cold}`,
  );
}

/** @type {Rule} said only where room updates are what the server spends its time on */
function fanOut(variant, { areTweaksCompared }) {
  const { summary, growth, strain, header } = typicalTrial(variant);
  const { roomUpdates, clients, params } = summary;
  const { exponent } = roomUpdates;
  if (!growth.joinUpdates || strain.act.work.messages > growth.joinUpdates) return [];
  const { tweaks } = header.protocol;
  const counts = `${formatCount(clients.joined, 'join')} caused ${formatCount(growth.joinUpdates, 'update')}`;
  const facts = `${counts}, with a fitted exponent of ${exponent?.toFixed(1)}`;
  const isBatched =
    !tweaks.roomUpdates ||
    hasTweak(params, tweaks.roomUpdates) ||
    growth.joinUpdates < 0.9 * growth.neededUpdates;
  // `diagnose` has a sentence of its own on what to change, and a profile may have found the cost elsewhere.
  const { cause = 'none', owner } = diagnosedTrial(variant)?.summary.diagnosis ?? {};
  const mayAdvise = header.command !== 'diagnose' && (cause === 'none' || owner === 'fan-out');
  const remedy =
    isBatched || areTweaksCompared || !mayAdvise
      ? ''
      : params.tweak === 'stock'
        ? ` Compare the remedy with --tweak=stock,${tweaks.roomUpdates}.`
        : ` The ${tweaks.roomUpdates} tweak cuts that.`;
  const isTwice = growth.neededUpdates > 0 && Math.abs(growth.joinUpdates / growth.neededUpdates - 2) < 0.02;
  return [
    ...note(
      'fanOut',
      exponent === null
        ? `${counts}. There are too few points to tell how they grow; more clients would show it.`
        : exponent < QUADRATIC
          ? `Room updates grow ${exponent < 1.15 ? 'in step with the client count' : 'more slowly than n²'}: ${facts}.`
          : `Room updates grow as ${exponent < QUADRATIC + 1 ? 'n²' : 'n³'}: ${facts}.${remedy}`,
    ),
    ...note(
      'announcedTwice',
      isTwice &&
        mayAdvise &&
        tweaks.repeatedUpdates &&
        `Each join is announced twice: ${formatNumber(growth.joinUpdates)} updates where ${formatNumber(growth.neededUpdates)} would do. The ${tweaks.repeatedUpdates} tweak drops the second.`,
    ),
  ];
}

/** Said of every variant while there are few. */
export const OUTCOMES = [deliveries, ownTimers, sessions, throughput];
/** Said once, of the baseline with the most clients. */
export const BACKGROUND = [joins, fanOut];
