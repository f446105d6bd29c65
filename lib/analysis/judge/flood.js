/** The one event that makes up most of what the clients receive. */
import { formatBytes, formatCount, formatShare } from '../../base/format.js';
import { FLOOD } from '../rules.js';

/** @typedef {NonNullable<ReturnType<typeof findFlood>>} Flood */

/** @param {import('../../public.js').TrialSummary['events']} events */
export function findFlood(events) {
  const [event] = events ?? [];
  if (!events || !event || event.bytes < FLOOD.bytes) return null;
  const share = event.bytes / events.reduce((sum, { bytes }) => sum + bytes, 0);
  return share > FLOOD.share ? { ...event, share, isSteep: Number(event.exponent) >= FLOOD.exponent } : null;
}

/** @param {Flood} flood */
export const describeFlood = ({ name, messages, bytes, share, exponent, isSteep }) => [
  `The event "${name}" brought the clients ${formatBytes(bytes)} in ${formatCount(messages, 'message')}, which is ${formatShare(share)} of all that they received.`,
  isSteep &&
    `Its bytes grow faster than n² with the joins, with a fitted exponent of ${exponent?.toFixed(1)}, as when everyone gets the whole list at each join.`,
];
