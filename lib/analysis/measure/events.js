/** What the clients received under each event's name, and how that grew as they joined. */
import { FLOOD } from '../rules.js';
import { byShard } from './resources.js';
import { fitExponent } from './statistics.js';

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {number} [untilMs]
 * @returns {import('../../public.js').TrialSummary['events']} the most bytes first
 */
export function measureEvents({ ticks, params, connections }, untilMs = Infinity) {
  const counted = ticks.filter(({ events, atMs }) => events && atMs <= untilMs);
  if (counted.length === 0 || params.channel) return null;
  /** @type {Map<string, { messages: number, bytes: number, points: [number, number][] }>} */
  const totals = new Map();
  for (const own of byShard(counted)) {
    for (const tick of own) {
      for (const { name, messages, bytes, atJoins = [] } of tick.events ?? []) {
        const total = totals.get(name) ?? { messages: 0, bytes: 0, points: [] };
        totals.set(name, total);
        total.points.push(...atJoins);
        if (tick !== own.at(-1)) continue;
        total.messages += messages;
        total.bytes += bytes;
      }
    }
  }
  const joins = connections.filter(({ error }) => !error).length;
  const canFit =
    !params.stages &&
    joins >= Math.max(FLOOD.fewestJoins, FLOOD.joinsForEachInFlight * Number(params.concurrency));
  return [...totals]
    .map(([name, { points, ...total }]) => ({
      name,
      ...total,
      exponent: canFit ? fitExponent(points) : null,
    }))
    .sort((a, b) => b.bytes - a.bytes);
}
