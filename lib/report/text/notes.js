/** What a variant's trial shows besides its problems. Each rule gives findings, or none. */
import { latenciesOf, middleOf } from '../../analysis/compare/variants.js';
import { wordsOf } from '../../analysis/judge/blame.js';
import { isServerBusy } from '../../analysis/judge/limits.js';
import { isFailure } from '../../analysis/judge/problems.js';
import { EXPONENT, SLOW_MS } from '../../analysis/rules.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { metricOf } from '../../record/metrics.js';
import { APART_NOTES } from './apart.js';
import { describeLevels } from './problems.js';
import { joinSentences, note } from './sentences.js';

/** @typedef {(variant: import('../../analysis/compare/variants.js').Variant) => import('./sentences.js').Finding[]} Rule */

/** @param {number} exponent */
export function describeExponent(exponent) {
  if (exponent >= EXPONENT.quadratic) return exponent < EXPONENT.quadratic + 1 ? 'as n²' : 'as n³';
  return exponent < EXPONENT.linear ? 'in step with the client count' : 'more slowly than n²';
}

/** @type {Rule} where no problem has the profile as its evidence */
function profile({ trial: { diagnosis, bottleneck, problems }, search }) {
  if (
    !diagnosis ||
    search ||
    problems.some(({ cause }) => cause?.evidence.diagnosis && cause.id === bottleneck?.id)
  )
    return [];
  if (bottleneck) return note('profile', ...wordsOf(bottleneck).evidence);
  return note(
    'profile',
    diagnosis.cause === 'none' &&
      'The profile shows no bottleneck in the server: its event loop was never busy for long, and it kept no reply waiting.',
  );
}

/** @type {Rule} */
function memory({
  trial: {
    leak,
    figures: { retention, params },
    header,
  },
}) {
  if (!retention?.basis || !leak || leak.verdict === 'leak') return [];
  const change = `${formatBytes(retention.bytesPerVisit)} a visit over ${formatCount(retention.visits, 'visit')}`;
  if (leak.verdict === 'none')
    return note(
      'leak',
      `No sign of a leak, and this run would have shown one of ${formatBytes(leak.smallestBytesPerVisit)} a visit: once warm, the server changed by ${change}.`,
      describeLevels(retention),
      params.rooms !== 'new' &&
        header.protocol.has.includes('rooms') &&
        'All visits used the same rooms; --rooms=new shows what is kept for each room.',
    );
  const seen =
    retention.bytesPerVisit === null
      ? `${formatCount(retention.visits, 'visit')} are too few.`
      : `Its memory changed by ${change}, which a heap that is warming up could do too.`;
  return [
    {
      id: 'leak',
      severity: 'warning',
      headline: 'this run cannot tell whether the server leaks',
      detail: joinSentences(seen, describeLevels(retention)),
    },
  ];
}

/** @type {Rule} */
const calmStages = ({ trial: { figures, onset, problems } }) =>
  note(
    'stages',
    figures.stages &&
      !onset &&
      !problems.some(isFailure) &&
      `Nothing went wrong in any stage, with up to ${formatCount(figures.clients.peakOnline, 'client')} online.`,
  );

/** @type {Rule} */
function deliveries(variant) {
  const { messages } = variant.trial.figures;
  if (!messages) return [];
  const { delivery } = latenciesOf(variant);
  const late = middleOf(variant.trials.flatMap(({ figures }) => figures.messages?.late ?? []));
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
  const { header, errors, problems } = variant.trial;
  const isClean =
    errors.length === 0 && problems.every(({ id, kind }) => kind !== 'missing' && id !== 'queued');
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
  const { sessionsOffered: offered, sessionsRecovered: recovered } = variant.trial.figures.counters;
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
  const { bytesPerSecond, operationsPerSecond } = variant.trial.figures.throughput ?? {};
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
  const { figures, periods, growth } = variant.trial;
  const { roundtrip } = latenciesOf(variant);
  if (!roundtrip || figures.params.channel || variant.search) return [];
  const busy = isServerBusy(periods.join)
    ? `, with the server at ${formatShare(periods.join.serverCores)} of a core`
    : '';
  const isSlow = figures.slowFromClients || roundtrip.p95 > SLOW_MS;
  const course = isSlow ? 'went over' : roundtrip.max > SLOW_MS ? 'only briefly went over' : 'stayed under';
  const cold = growth.isCold
    ? ' The first joins met a cold server, and in so small a run that warm-up sets the p95.'
    : '';
  return note(
    'joins',
    `${formatCount(figures.clients.joined, 'client')} joined, and the roundtrip ${course} ${SLOW_MS} ms (p95 ${formatMs(roundtrip.p95)})${busy}.${cold}`,
  );
}

/** @type {Rule} said only where room updates are what the server spends its time on */
function fanOut({ trial: { figures, growth, isMostlyJoins } }) {
  if (!growth.joinUpdates || !isMostlyJoins) return [];
  const { exponent } = figures.roomUpdates;
  const counts = `${formatCount(figures.clients.joined, 'join')} caused ${formatCount(growth.joinUpdates, 'update')}`;
  const isTwice = Math.abs(growth.joinUpdates / growth.neededUpdates - 2) < 0.02;
  return [
    ...note(
      'fan-out',
      exponent === null
        ? `${counts}. There are too few points to tell how they grow; more clients would show it.`
        : `Room updates grow ${describeExponent(exponent)}: ${counts}, with a fitted exponent of ${exponent.toFixed(1)}.`,
      Number(exponent) >= EXPONENT.quadratic &&
        'The server tells everyone in the room about each newcomer, so each join costs more than the one before.',
    ),
    ...note(
      'announced-twice',
      isTwice &&
        `Each join is announced twice: ${formatNumber(growth.joinUpdates)} updates where ${formatNumber(growth.neededUpdates)} would do.`,
    ),
  ];
}

/** Said of every variant while there are few. */
export const OUTCOMES = [
  profile,
  ...APART_NOTES,
  memory,
  calmStages,
  deliveries,
  ownTimers,
  sessions,
  throughput,
];
/** Said once, of the baseline with the most clients. */
export const BACKGROUND = [joins, fanOut];
