/** What a trial shows of the server's own processes. */
import { formatBytes, formatSeconds, formatShare } from '../../base/format.js';

/** @typedef {import('./sections.js').Section} Section */

/**
 * @param {import('../../analysis/measure/trial.js').MeasuredTrial} trial
 * @returns {Section[]}
 */
export function serverSections({ figures: { server } }) {
  const processes = server.processes ?? [];
  const total = processes.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
  const rows = processes.map(({ pid, cpuSeconds, peakRssBytes }) => [
    String(pid),
    formatSeconds(cpuSeconds),
    formatShare(total > 0 ? cpuSeconds / total : null),
    formatBytes(peakRssBytes),
  ]);
  return [
    {
      id: 'processes',
      topic: 'server',
      title: "The server's processes",
      table: [['process', 'CPU time', 'share', 'peak memory'], ...(rows.length > 1 ? rows : [])],
    },
  ];
}
