/** The findings that a report opens with: the rules applied to each variant, and what only a sweep shows. */
import { formatBytes, formatMs, formatNumber } from '../base/format.js';
import { CAUSES, OUTCOMES, PROBLEMS, SLOWDOWN } from './finding-rules.js';
import { typicalTrial } from './variants.js';

/** @typedef {import('./variants.js').Variant} Variant */

const MOST_TOLD_APART = 3;

/**
 * @param {Variant} variant
 * @param {Variant[]} variants
 */
function blameAcks(variant, variants) {
  const { server, params } = typicalTrial(variant).summary;
  if (params.ack !== 'never' || !server.rssBytes || !server.peakPendingAcks) return null;
  const twin = variants.find(
    (other) =>
      other.trials.length > 0 &&
      JSON.stringify(other.params) === JSON.stringify({ ...params, ack: 'always' }),
  );
  const acked = twin && typicalTrial(twin).summary.server.peakRssBytes;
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
 * The ends of a sweep over channels.
 * @param {Variant[]} variants
 */
function rankChannels(variants) {
  const results = variants.flatMap((variant) => {
    const { latencyMs, throughput, status } = typicalTrial(variant).summary;
    const rate = status === 'complete' && throughput?.bytesPerSecond;
    if (!rate) return [];
    const figure = latencyMs.echo
      ? `median echo ${formatMs(latencyMs.echo.p50)}`
      : `${formatBytes(rate)} a second`;
    return [{ cost: latencyMs.echo?.p50 ?? -rate, text: `${variant.label} (${figure})` }];
  });
  results.sort((a, b) => a.cost - b.cost);
  return results.length > 1 ? [`Fastest: ${results[0].text}. Slowest: ${results.at(-1)?.text}.`] : [];
}

/**
 * @param {Variant[]} all
 * @param {boolean} namesVariants
 */
export function findingsOf(all, namesVariants) {
  const variants = all.filter(({ trials }) => trials.length > 0);
  /** @type {(variant: Variant, text: ReturnType<import('./finding-rules.js').Rule>) => string[]} */
  const say = (variant, text) => (text ? [namesVariants ? `${variant.label}: ${text}` : text] : []);
  /** @type {(variant: Variant, rules: import('./finding-rules.js').Rule[]) => string[]} */
  const describe = (variant, rules) => {
    const trial = typicalTrial(variant);
    const texts = rules.map((rule) => rule(trial, areTweaksCompared)).filter(Boolean);
    const which =
      variant.trials.length > 1
        ? ` (From trial ${trial.summary.trial}, the median of ${variant.trials.length} by cost.)`
        : '';
    return texts.flatMap((text, at) => say(variant, text + (at === 0 ? which : '')));
  };
  const ranked = variants.toSorted(
    (a, b) => Number(!b.baseline) - Number(!a.baseline) || b.params.connections - a.params.connections,
  );
  const areTweaksCompared = new Set(variants.map(({ params }) => params.tweak)).size > 1;
  const finished = (/** @type {Variant} */ variant) => typicalTrial(variant).summary.status === 'complete';
  return [
    ...rankChannels(variants),
    ...PROBLEMS.flatMap((rule) => {
      const hit = variants.filter(({ trials }) => trials.some((trial) => rule(trial)));
      // A problem that many variants share is spelt out once.
      const [told, others] =
        hit.length > MOST_TOLD_APART && rule !== PROBLEMS[0] ? [hit.slice(0, 1), hit.slice(1)] : [hit, []];
      const likewise = others.length > 0 ? ` Likewise ${others.map(({ label }) => label).join(', ')}.` : '';
      return told.flatMap((variant) =>
        say(variant, variant.trials.map((trial) => rule(trial)).find(Boolean) + likewise),
      );
    }),
    ...(variants.length > MOST_TOLD_APART ? ranked.slice(0, 1) : variants)
      .filter(finished)
      .flatMap((variant) => describe(variant, OUTCOMES)),
    ...ranked
      .slice(0, 1)
      .flatMap((variant) => describe(variant, variant.run.header.ceiling ? CAUSES : [SLOWDOWN, ...CAUSES])),
    ...variants.flatMap((variant) => say(variant, blameAcks(variant, variants))),
  ];
}
