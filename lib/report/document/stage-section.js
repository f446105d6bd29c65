import { formatBytes, formatMs, formatNumber, formatSeconds, formatShare } from '../../base/format.js';
import { metricOf } from '../../record/metrics.js';

/**
 * @param {import('../../analysis/compare/variants.js').Variant} variant
 * @returns {import('./sections.js').Section[]}
 */
export function stageSections(variant) {
  const { figures, header } = variant.trial;
  const { stages, latencyMs, messages } = figures;
  if (!stages) return [];
  const timers = Object.keys(latencyMs).filter(
    (name) => latencyMs[name] && ['join', 'main'].includes(metricOf(header.metrics, 'timer', name).role),
  );
  const head = [
    'stage',
    'length',
    'clients asked',
    'online',
    'errors',
    ...timers.map((name) => `${name} p95`),
  ];
  const rows = stages.map((stage, at) => [
    `${at + 1}`,
    formatSeconds(stage.durationMs / 1000),
    `${formatNumber(stages[at - 1]?.clients ?? 0)} to ${formatNumber(stage.clients)}`,
    formatNumber(stage.online),
    formatShare(stage.errorRate),
    ...timers.map((name) => formatMs(stage.latencyMs[name]?.p95)),
    ...(messages ? [formatShare(stage.messages?.lossRate)] : []),
    formatShare(stage.server.cpuPercent && stage.server.cpuPercent.mean / 100),
    formatBytes(stage.server.peakRssBytes),
  ]);
  const table = [[...head, ...(messages ? ['lost'] : []), 'server CPU', 'server memory'], ...rows];
  return [{ id: 'stages', topic: 'stages', title: 'Stages', table }];
}
