/** The server keeps memory for each visit. */
import { formatBytes, formatCount, formatNumber } from '../../../base/format.js';
import { PROFILE } from '../../rules.js';
import { changeIfProfiled, describeFunction, percent } from '../work.js';

/** @typedef {import('../../../public.js').Holder} Holder */

const COLLECTIONS = { map: 'Map', set: 'Set', array: 'array', object: 'object' };
const UNKNOWN = {
  'too-large': 'the heap is too large for a snapshot',
  unread: 'no snapshot of the heap could be read',
  none: 'no listener, timer or collection grew enough to explain it',
};

/** @param {Holder} holder */
export function nameHolder({ kind, name, event }) {
  if (kind === 'listener') return `listeners${event === null ? '' : ` for "${event}"`} on ${name}`;
  return kind === 'timer' ? `timers of ${name}` : `entries of the ${COLLECTIONS[kind]} ${name}`;
}

/** @param {Holder} holder */
export const placesOf = (holder) =>
  [holder, ...holder.alsoAt].flatMap(({ file, line }) => (file ? `${file}:${line}` : [])).join(' or ');

/** @param {Holder} holder */
const added = (holder) => (holder.file ? `, added at ${placesOf(holder)}` : '');

/** @param {Holder} holder */
function adviseOn(holder) {
  const verb = holder.kind === 'listener' ? 'remove' : holder.kind === 'timer' ? 'clear' : 'delete';
  return `When a client leaves, ${verb} its ${nameHolder(holder)}${added(holder)}.`;
}

/** @param {import('../../../public.js').Diagnosis['leak']} sites */
function describeAllocations(sites) {
  const named = sites.filter(({ file, share }) => file && share >= PROFILE.notableShare);
  const places = named.map((site) => `${describeFunction(site)} for ${percent(site.share)}`);
  const own = sites.find(({ owner }) => owner === 'own');
  return named.length > 0
    ? `The allocations that stay come from ${places.join(', and from ')} of the growth.`
    : own &&
        `Most of that is where the profiler cannot see, as in typed arrays. Of your functions, ${describeFunction(own)} keeps the most objects that could hold it.`;
}

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['growth'],
  test: (_, { leak, figures, diagnosis, stored, climbs: { memory } }) =>
    (leak?.verdict === 'leak' || memory?.figure === 'live heap') && {
      isOfVisits: leak?.verdict === 'leak',
      ...figures.retention,
      diagnosis,
      unknown: stored.holders && UNKNOWN[stored.holders.unknown ?? 'none'],
    },
  action: changeIfProfiled,
  words({ basis, bytesPerVisit, visits, diagnosis, unknown, isOfVisits }) {
    const growth = !isOfVisits
      ? 'That memory survived each full garbage collection, so the server holds on to it.'
      : `Its ${basis} grew steadily by ${formatBytes(bytesPerVisit)} a visit over ${formatCount(visits, 'visit')}.`;
    /** @type {Holder[]} */
    const holders = diagnosis?.holders ?? [];
    if (holders.length > 0) {
      const held = holders.map(
        (holder) =>
          `${percent(holder.share)} is held by ${formatNumber(holder.entries)} ${nameHolder(holder)}${added(holder)}`,
      );
      return {
        name: 'a leak',
        evidence: [
          growth,
          `Of what stayed after all had left, ${held.join(', and ')}.`,
          describeAllocations(diagnosis.leak),
        ],
        advice: adviseOn(holders[0]),
      };
    }
    return {
      name: 'a leak',
      evidence: [
        growth,
        unknown && `This run cannot tell what holds it, as ${unknown}.`,
        describeAllocations(diagnosis?.leak ?? []),
      ],
      advice:
        diagnosis &&
        `Free what the server keeps for each ${isOfVisits ? 'visit' : 'message, or for each turn of a timer'}.`,
    };
  },
};
