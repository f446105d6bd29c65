/** What a trial shows of the server's own processes, and of its log. */
import { formatBytes, formatNumber, formatSeconds, formatShare } from '../../base/format.js';

/** @typedef {import('./sections.js').Section} Section */

/**
 * @param {import('../../analysis/measure/trial.js').MeasuredTrial} trial
 * @returns {Section[]}
 */
export const serverSections = ({ figures, stored: { log } }) => [
  processSection(figures.server),
  ...(log ? [logSection(log)] : []),
];

/**
 * @param {import('../../public.js').ServerLog} log
 * @returns {Section}
 */
function logSection({ warnings, lines, isSinceFailures }) {
  /** @type {(line: (typeof lines)[number], when: string) => string} */
  const item = ({ text, count, isEstimate }, when) =>
    `${isEstimate ? 'About ' : ''}${formatNumber(count)} × ${when}${text}`;
  return {
    id: 'log',
    topic: 'log',
    title: `The log's warnings, and its commonest lines ${isSinceFailures ? 'since the failures began' : 'under load'}`,
    list: [
      ...warnings.map((each) => item(each, each.isUnderLoad ? '' : 'at the start: ')),
      ...lines.map((each) => item(each, '')),
    ],
    isDetail: !warnings.some(({ isUnderLoad }) => isUnderLoad) && !isSinceFailures,
  };
}

/**
 * @param {import('../../public.js').TrialSummary['server']} server
 * @returns {Section}
 */
function processSection(server) {
  const processes = server.processes ?? [];
  const total = processes.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
  const rows = processes.map(({ pid, cpuSeconds, peakRssBytes }) => [
    String(pid),
    formatSeconds(cpuSeconds),
    formatShare(total > 0 ? cpuSeconds / total : null),
    formatBytes(peakRssBytes),
  ]);
  return {
    id: 'processes',
    topic: 'server',
    title: "The server's processes",
    table: [['process', 'CPU time', 'share', 'peak memory'], ...(rows.length > 1 ? rows : [])],
  };
}
