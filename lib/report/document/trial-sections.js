/** The tables that describe one variant, from its chosen trial. */
import { latenciesOf } from '../../analysis/compare/variants.js';
import {
  formatBytes,
  formatCount,
  formatMs,
  formatNumber,
  formatSeconds,
  formatShare,
} from '../../base/format.js';
import { metricOf } from '../../record/metrics.js';
import { eventSections } from './event-section.js';
import { serverSections } from './server-sections.js';
import { stageSections } from './stage-section.js';

/** @typedef {import('./sections.js').Section} Section */
/** @typedef {import('../../analysis/measure/trial.js').MeasuredTrial} MeasuredTrial */

const NOTABLE_QUEUE_BYTES = 100_000;

/**
 * @param {import('../../analysis/compare/variants.js').Variant} variant
 * @returns {Section[]}
 */
export function trialSections(variant) {
  const { figures, header } = variant.trial;
  const { impaired, restart } = figures;
  const latencies = Object.entries({
    ...Object.fromEntries(
      Object.entries(latenciesOf(variant)).filter(
        ([, { role }]) => !(figures.params.channel && role === 'join'),
      ),
    ),
    ...Object.fromEntries(
      Object.entries(impaired?.latencyMs ?? {}).map(([name, latency]) => [`${name}, slow clients`, latency]),
    ),
    ...(restart?.rejoinMs && { 'return after the restart': restart.rejoinMs }),
  }).map(([name, { count, min, mean, p50, p95, p99, max }]) => [
    name,
    ...[count, min, mean, p50, p95, p99, max].map(formatNumber),
  ]);
  const { failed, dropped } = figures.clients;
  const missing =
    failed + dropped > 0
      ? `; ${formatNumber(failed)} failed and ${formatNumber(dropped)} dropped besides`
      : '';
  return [
    ...stageSections(variant),
    {
      id: 'counts',
      topic: 'traffic',
      title: 'Counts',
      table: [['', ''], ...countRows(variant.trial), ...counterRows(variant.trial, header.metrics)],
      textColumns: 2,
    },
    ...eventSections(figures),
    {
      id: 'latency',
      topic: 'waiting',
      title: `Latency in ms${missing}`,
      table: [['', 'count', 'min', 'mean', 'p50', 'p95', 'p99', 'max'], ...latencies],
    },
    { id: 'server', topic: 'server', title: 'Server', table: resourceTable('server', figures) },
    ...serverSections(variant.trial),
    { id: 'generator', topic: 'tester', title: 'Generator', table: resourceTable('generator', figures) },
  ];
}

/** @param {MeasuredTrial} trial */
function countRows(trial) {
  const {
    figures,
    growth: { joinUpdates },
  } = trial;
  const { clients, rates, roomUpdates, rosters, messages, link, server, params } = figures;
  const joining =
    joinUpdates === null || joinUpdates === roomUpdates.messages
      ? ''
      : `, ${formatNumber(joinUpdates)} of them from the joins`;
  /** @type {(rate: { asked: number | null, achieved: number | null }) => string} */
  const pace = ({ asked, achieved }) =>
    `${formatNumber(achieved)} a second${asked ? ` achieved, ${formatNumber(asked)} asked` : ''}`;
  const inFlight =
    clients.peakInFlight === null
      ? ''
      : `, at most ${clients.peakInFlight} in flight (${params.concurrency} asked)`;
  const exponent = roomUpdates.exponent === null ? '' : `, exponent ${roomUpdates.exponent.toFixed(1)}`;
  const rows = {
    clients: `${formatNumber(clients.joined)} joined of ${formatNumber(clients.asked)} asked, ${formatNumber(clients.failed)} failed, ${formatNumber(clients.dropped)} dropped, ${formatNumber(clients.peakOnline)} online at the peak`,
    joins: !params.stages && pace(rates.joins) + inFlight,
    spoke: (!params.server || figures.upgrades) && describeTransport(trial),
    'room updates':
      roomUpdates.messages !== null &&
      `${formatNumber(roomUpdates.messages)} (${formatBytes(roomUpdates.bytes)})${joining}${exponent}`,
    relayed:
      figures.relayed?.overheard &&
      `${formatNumber(figures.relayed.messages)}, of which ${formatNumber(figures.relayed.overheard)} were for someone else or the sender's own echo`,
    rosters:
      rosters &&
      `${formatNumber(rosters.checked - rosters.wrong)} of ${formatNumber(rosters.checked)} checked are right`,
    'acks pending':
      server.peakPendingAcks &&
      `${formatNumber(server.peakPendingAcks)} at the peak, in a heap of ${formatBytes(server.peakHeapBytes)}`,
    'queued to send':
      Number(server.peakQueuedBytes) >= NOTABLE_QUEUE_BYTES &&
      `${formatBytes(server.peakQueuedBytes)} at the peak`,
    sends: rates.messages.achieved !== null && pace(rates.messages),
    deliveries:
      messages &&
      `${formatNumber(messages.delivered)} of ${formatNumber(messages.expected)} (${formatShare(messages.lossRate)} lost), ${formatNumber(messages.late)} late, ${formatNumber(messages.queued)} still queued, ${formatNumber(messages.duplicated)} duplicated, ${formatNumber(messages.reordered)} reordered`,
    'delivery rate': rates.deliveries.achieved !== null && pace(rates.deliveries),
    link:
      link &&
      `${formatNumber(link.dropped)} of ${formatCount(link.datagrams, 'datagram')} dropped, ${formatCount(link.simulatedStalls, 'simulated TCP stall')}`,
  };
  return Object.entries(rows).flatMap(([name, text]) => (text ? [[name, text]] : []));
}

/**
 * The scenario's own counters, and the sends that were left out.
 * @param {MeasuredTrial} trial
 * @param {import('../../record/schema.js').Metric[]} metrics
 */
function counterRows({ figures, counted, hasSkipped }, metrics) {
  return Object.entries(figures.counters).flatMap(([name, { count, perSecond }]) => {
    const isShown =
      counted.has(name) || metrics.some((each) => each.name === name) || (name === 'skipped' && hasSkipped);
    if (!isShown || (figures.messages && name in figures.messages)) return [];
    const format = metricOf(metrics, 'counter', name).unit === 'bytes' ? formatBytes : formatNumber;
    return [[name, format(count) + (perSecond === null ? '' : `, ${format(perSecond)} a second`)]];
  });
}

/** @param {MeasuredTrial} trial */
export function describeTransport({ stored: { target }, figures: { upgrades } }) {
  const compression =
    target?.compression === undefined
      ? ''
      : target.compression
        ? `, compressed with ${target.compression}`
        : ', not compressed';
  if (!target?.socketIo) return compression && `WebSocket${compression}`;
  const transport = upgrades
    ? `polling, from which ${formatNumber(upgrades.succeeded)} of ${formatNumber(upgrades.succeeded + upgrades.failed)} upgraded to WebSocket`
    : target.transport;
  return `Socket.IO ${target.socketIo} over ${transport}${compression}`;
}

/**
 * @param {'server' | 'generator'} end
 * @param {MeasuredTrial['figures']} figures
 */
function resourceTable(end, figures) {
  const {
    cpuPercent,
    cpuSeconds,
    rssBytes,
    loopDelayMs,
    bytesRead,
    bytesWritten,
    bytesReadPerSecond,
    bytesWrittenPerSecond,
  } = figures[end];
  const perSecond = (/** @type {number} */ bytes) => `${formatBytes(bytes)}/s`;
  const showsTraffic = end === 'server' || figures.params.channel;
  /** @type {[string, import('../../public.js').Range | null, (value: number) => string, string][]} */
  const rows = [
    ['CPU', cpuPercent, (percent) => `${Math.round(percent)}%`, formatSeconds(cpuSeconds)],
    ['memory', rssBytes, formatBytes, ''],
    ['loop delay', loopDelayMs, formatMs, ''],
    ['read', showsTraffic ? bytesReadPerSecond : null, perSecond, formatBytes(bytesRead)],
    ['written', showsTraffic ? bytesWrittenPerSecond : null, perSecond, formatBytes(bytesWritten)],
  ];
  const measured = rows.flatMap(([name, range, format, total]) =>
    range ? [[name, ...[range.min, range.mean, range.max].map(format), total]] : [],
  );
  return [['', 'min', 'mean', 'max', 'total'], ...measured];
}
