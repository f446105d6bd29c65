/** What only several variants together show. */
import { formatBytes, formatMs, formatNumber } from '../../base/format.js';
import { isColdAgainst, isAcrossLoads } from '../../analysis/compare/comparison.js';
import { latenciesOf } from '../../analysis/compare/variants.js';
import { LEVEL } from '../../analysis/rules.js';
import { note } from './sentences.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */
/** @typedef {import('./sentences.js').Finding} Finding */

/**
 * @param {Variant} variant
 * @param {Variant[]} variants
 */
export function blameAcks(variant, variants) {
  const { server, params } = variant.trial.figures;
  if (params.ack !== 'never' || !server.rssBytes || !server.peakPendingAcks) return null;
  const twin = variants.find(
    (other) =>
      other.trials.length > 0 &&
      JSON.stringify(other.params) === JSON.stringify({ ...params, ack: 'always' }),
  );
  const acked = twin && twin.trial.figures.server.peakRssBytes;
  const { min, max } = server.rssBytes;
  const pending = `${formatNumber(server.peakPendingAcks)} unanswered acks`;
  if (!acked) {
    return `The server's memory grew from ${formatBytes(min)} to ${formatBytes(max)} as it held ${pending}, ${formatBytes((max - min) / server.peakPendingAcks)} for each. --ack=always,never tells them apart from the fan-out itself.`;
  }
  const figures = `${formatBytes(max)} with ${pending}, and ${formatBytes(acked)} for the same updates answered`;
  return max - acked > acked - min
    ? `The memory is unanswered acks, not the fan-out itself: ${figures}.`
    : `Unanswered acks do not yet dominate the memory: ${figures}.`;
}

/**
 * The ends of a sweep over channels, by the scenario's main timer or else by throughput.
 * @param {Variant[]} variants
 * @returns {Finding[]}
 */
export function rankChannels(variants) {
  const results = variants.flatMap((variant) => {
    const { throughput, status } = variant.trial.figures;
    const rate = status === 'complete' && throughput?.bytesPerSecond;
    if (!rate) return [];
    const [name, latency] =
      Object.entries(latenciesOf(variant)).find(([, { role }]) => role === 'main') ?? [];
    const figure = latency ? `median ${name} ${formatMs(latency.p50)}` : `${formatBytes(rate)} a second`;
    return [{ cost: latency?.p50 ?? 1 / rate, text: `${variant.label} (${figure})` }];
  });
  if (results.length < 2) return [];
  results.sort((a, b) => a.cost - b.cost);
  const [best, worst] = [results[0], results[results.length - 1]];
  const text =
    worst.cost < LEVEL * best.cost
      ? `All are within a tenth of each other, from ${best.text} to ${worst.text}.`
      : `Fastest: ${best.text}. Slowest: ${worst.text}.`;
  return [{ id: 'channels', severity: 'answer', detail: text }];
}

/**
 * @param {{ variants: Variant[], axis: string | null }} sweep
 * @returns {Finding[]}
 */
export function withheldVerdicts({ variants, axis }) {
  const apart = variants.find((variant) => isAcrossLoads(variant, axis));
  if (apart) {
    const detail = `${apart.label} ran under another load than ${apart.baseline?.label}, so a difference says nothing about the server.`;
    return [
      {
        id: 'across-loads',
        severity: 'answer',
        headline: 'the runs had different loads, so neither is called better',
        detail,
      },
    ];
  }
  return note(
    'warm-up',
    variants.some(isColdAgainst) &&
      "Join times get no verdict between these counts of clients. The first joins meet a cold server, and that warm-up weighs more in a small run's percentiles than in a large one's.",
  );
}
