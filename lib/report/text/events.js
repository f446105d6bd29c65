/** The event that floods, where no problem has it as its evidence. */
import { describeFlood, findFlood } from '../../analysis/judge/flood.js';
import { note } from './sentences.js';

/** @type {import('./notes.js').Rule} */
export function floodingEvent({ trial: { figures, problems } }) {
  const flood = findFlood(figures.events);
  if (!flood || problems.some(({ cause }) => cause?.evidence.flood)) return [];
  // The room updates have a finding of their own.
  if (!flood.isSteep && 2 * Number(figures.roomUpdates.bytes) > flood.bytes) return [];
  return note('flood', ...describeFlood(flood));
}
