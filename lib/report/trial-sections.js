/** The tables that describe one trial. */
import {
  formatBytes,
  formatCount,
  formatMs,
  formatNumber,
  formatSeconds,
  formatShare,
} from '../base/format.js';

/** @typedef {import('./sections.js').Section} Section */
/** @typedef {import('../public.js').TrialSummary} TrialSummary */

const HISTOGRAM_ROWS = 8;
const HISTOGRAM_WIDTH = 36;
const SHOWN_ELSEWHERE = ['sent', 'expected', 'delivered', 'duplicated', 'reordered', 'bytes', 'rejoins'];

/**
 * @param {import('../analysis/trial.js').TrialAnalysis} trial
 * @returns {Section[]}
 */
export function trialSections({ summary, timers, growth }) {
  const latencies = Object.entries(summary.latencyMs).flatMap(([name, latency]) => {
    if (!latency || (summary.params.channel && name === 'roundtrip')) return [];
    const { count, min, mean, p50, p95, p99, max } = latency;
    return [[name, ...[count, min, mean, p50, p95, p99, max].map(formatNumber)]];
  });
  const { failed, dropped } = summary.clients;
  const missing =
    failed + dropped > 0
      ? `; ${formatNumber(failed)} failed and ${formatNumber(dropped)} dropped besides`
      : '';
  const main = ['echo', 'call', 'delivery', 'roundtrip'].find((name) => timers.has(name));
  const timer = timers.get(String(main));
  return [
    { title: 'Counts', table: [['', ''], ...countRows(summary, growth.joinUpdates)], textColumns: 2 },
    {
      title: `Latency in ms${missing}`,
      table: [['', 'count', 'min', 'mean', 'p50', 'p95', 'p99', 'max'], ...latencies],
    },
    ...(timer && timer.count > 1 ? [{ title: `Histogram of ${main}`, code: histogramOf(timer) }] : []),
    {
      title: 'Resources',
      table: [
        ['', 'min', 'avg', 'max', 'total'],
        ...resourceRows('server', summary),
        ...resourceRows('generator', summary),
      ],
    },
  ];
}

/**
 * @param {TrialSummary} summary
 * @param {number} joinUpdates
 */
function countRows(
  { clients, rates, roomUpdates, rosters, messages, counters, throughput, link, server, params, target },
  joinUpdates,
) {
  const joining =
    joinUpdates === roomUpdates.messages ? '' : `, ${formatNumber(joinUpdates)} of them from the joins`;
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
    joins: pace(rates.joins) + inFlight,
    spoke: !params.server && target?.socketIo && `Socket.IO ${target.socketIo} over ${target.transport}`,
    'room updates':
      roomUpdates.messages !== null &&
      `${formatNumber(roomUpdates.messages)} (${formatBytes(roomUpdates.bytes)})${joining}${exponent}`,
    rosters:
      rosters &&
      `${formatNumber(rosters.checked - rosters.wrong)} of ${formatNumber(rosters.checked)} checked are right`,
    'acks pending':
      server.peakPendingAcks &&
      `${formatNumber(server.peakPendingAcks)} at the peak, in a heap of ${formatBytes(server.peakHeapBytes)}`,
    sends: rates.messages.achieved !== null && pace(rates.messages),
    deliveries:
      messages &&
      `${formatNumber(messages.delivered)} of ${formatNumber(messages.expected)} (${formatShare(messages.lossRate)} lost), ${formatNumber(messages.duplicated)} duplicated, ${formatNumber(messages.reordered)} reordered`,
    moved:
      throughput?.bytesPerSecond &&
      `${formatBytes(counters.bytes.count)}, ${formatBytes(throughput.bytesPerSecond)} a second`,
    link:
      link &&
      `${formatNumber(link.dropped)} of ${formatCount(link.datagrams, 'datagram')} dropped, ${formatCount(link.simulatedStalls, 'simulated TCP stall')}`,
  };
  const own = Object.entries(counters)
    .filter(([name]) => !SHOWN_ELSEWHERE.includes(name))
    .map(([name, { count, perSecond }]) => [
      name,
      formatNumber(count) + (perSecond === null ? '' : `, ${formatNumber(perSecond)} a second`),
    ]);
  return [...Object.entries(rows).flatMap(([name, text]) => (text ? [[name, text]] : [])), ...own];
}

/**
 * @param {'server' | 'generator'} end
 * @param {TrialSummary} summary
 */
function resourceRows(end, summary) {
  const {
    cpuPercent,
    cpuSeconds,
    rssBytes,
    loopDelayMs,
    bytesRead,
    bytesWritten,
    bytesReadPerSecond,
    bytesWrittenPerSecond,
  } = summary[end];
  const perSecond = (/** @type {number} */ bytes) => `${formatBytes(bytes)}/s`;
  const showsTraffic = end === 'server' || summary.params.channel;
  /** @type {[string, import('../public.js').Range | null, (value: number) => string, string][]} */
  const rows = [
    ['CPU', cpuPercent, (percent) => `${Math.round(percent)}%`, formatSeconds(cpuSeconds)],
    ['memory', rssBytes, formatBytes, ''],
    ['loop delay', loopDelayMs, formatMs, ''],
    ['read', showsTraffic ? bytesReadPerSecond : null, perSecond, formatBytes(bytesRead)],
    ['written', showsTraffic ? bytesWrittenPerSecond : null, perSecond, formatBytes(bytesWritten)],
  ];
  return rows.flatMap(([name, range, format, total]) =>
    range ? [[`${end} ${name}`, ...[range.min, range.mean, range.max].map(format), total]] : [],
  );
}

/**
 * Equal steps up to the 99th percentile, and one more row for the rest.
 * @param {import('../record/histogram.js').Timer} timer
 */
function histogramOf(timer) {
  const top = timer.percentile(99);
  const stepMs = (top - timer.minMs) / (HISTOGRAM_ROWS - 1) || 1;
  const counts = Array(HISTOGRAM_ROWS).fill(0);
  for (const [ms, count] of timer.values()) {
    counts[
      ms > top
        ? HISTOGRAM_ROWS - 1
        : Math.min(HISTOGRAM_ROWS - 2, Math.max(0, Math.ceil((ms - timer.minMs) / stepMs) - 1))
    ] += count;
  }
  const most = Math.max(...counts);
  return counts
    .slice(0, counts.findLastIndex(Boolean) + 1)
    .map((count, row) => {
      const edge = row === HISTOGRAM_ROWS - 1 ? timer.maxMs : Math.min(top, timer.minMs + (row + 1) * stepMs);
      return `${`≤ ${formatMs(edge)}`.padStart(11)} ${formatNumber(count).padStart(formatNumber(most).length)} ${'■'.repeat(Math.ceil((HISTOGRAM_WIDTH * count) / most))}`.trimEnd();
    })
    .join('\n');
}
