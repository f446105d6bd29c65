/** What relaying costs a server: who else gets a message for one peer, and how the whole grows. */
import { formatNumber, formatShare } from '../../base/format.js';
import { fitRelaying } from '../../analysis/measure/relaying.js';
import { describeExponent } from './notes.js';
import { note } from './sentences.js';

/** @typedef {import('../../analysis/compare/variants.js').Variant} Variant */

/** A broadcast's echo is at most half of its copies. More than this share shows messages for one peer going to all. */
const MOSTLY_OVERHEARD = 0.6;

/**
 * @param {Variant[]} variants
 * @returns {import('./sentences.js').Finding[]}
 */
export function relayFindings(variants) {
  const [main] = variants.toSorted((a, b) => b.params.connections - a.params.connections);
  // Without a timetable, or over a channel, the count follows from the server's speed.
  if (!main?.params.messageRate || main.params.channel) return [];
  const growth = describeGrowth(main, variants);
  return [...note('relay-growth', growth), ...note('overheard', describeOverheard(main, growth !== null))];
}

/**
 * @param {Variant} main
 * @param {Variant[]} variants
 */
function describeGrowth(main, variants) {
  const trials = variants.flatMap((variant) => (variant.run === main.run ? variant.tried : []));
  const whole = trials.filter(
    ({ figures, hasSkipped }) =>
      figures.status === 'complete' &&
      !figures.restart &&
      !figures.errorRate &&
      !figures.messages?.queued &&
      !hasSkipped,
  );
  const fit = fitRelaying(whole, main.trial.figures.params);
  if (!fit) return null;
  const { exponent, points } = fit;
  const [first, last] = [points[0], points[points.length - 1]].map(
    ([clients, messages]) => `${formatNumber(messages)} at ${formatNumber(clients)} clients`,
  );
  return `Relayed messages grow ${describeExponent(exponent)}: from ${first} to ${last}, with a fitted exponent of ${exponent.toFixed(1)}.`;
}

/**
 * @param {Variant} variant
 * @param {boolean} isFitted
 */
function describeOverheard(variant, isFitted) {
  const { relayed, params, clients } = variant.trial.figures;
  if (!relayed || relayed.overheard <= MOSTLY_OVERHEARD * relayed.messages) return null;
  const wanted = relayed.messages - relayed.overheard;
  if (wanted === 0) return null;
  const copies = relayed.messages / wanted;
  const reachesAll = copies >= 0.9 * Math.min(clients.joined, params.roomSize ?? Infinity);
  const law =
    reachesAll && params.mesh && !isFitted
      ? ' A room of n has n(n−1)/2 pairs, and each of their signals reaches all n, so the calls in a room grow as n³. A list such as -n 5,10,20 fits the exponent.'
      : '';
  return `The server sends a message for one peer to ${reachesAll ? 'the whole room' : 'others too'}: ${formatNumber(wanted)} such messages became ${formatNumber(relayed.messages)}, or ${formatNumber(copies)} copies each, and ${formatShare(relayed.overheard / relayed.messages)} were thrown away.${law}`;
}
