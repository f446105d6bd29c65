/** What became of each expected delivery: on time, late, lost, or still queued when we stopped. */
import { SLOW_MS } from '../rules.js';

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {import('./tally.js').Tally} tally
 * @param {number} unattended those that were on their way to a client as it left, and so are not expected
 * @param {import('../../public.js').TrialSummary['lossy']} lossy
 * @returns {import('../../public.js').TrialSummary['messages']}
 */
export function analyseMessages(trial, { timers, counters, bookkeeping, late }, unattended, lossy) {
  // A server may drop some of these by design, but not all.
  const vanished = lossy?.delivered === 0 ? lossy.expected : 0;
  const expected = (counters.get('expected') ?? 0) - unattended + vanished;
  const counts = countMessages(trial, expected, counters.get('delivered') ?? 0, timers);
  return (
    counts && {
      ...counts,
      late,
      duplicated: bookkeeping.get('duplicated') ?? 0,
      reordered: bookkeeping.get('reordered') ?? 0,
    }
  );
}

/**
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {number} expected
 * @param {number} delivered
 * @param {Map<string, import('../../record/histogram.js').Timer>} timers
 */
export function countMessages({ drains, end }, expected, delivered, timers) {
  if (expected <= 0) return null;
  const missing = Math.max(0, expected - delivered);
  // A message is lost only if we waited to the end, and the server had by then stopped delivering and was alive.
  const isQueued = end?.status !== 'complete' || drains.some(({ isDelivering }) => isDelivering);
  const lost = isQueued ? 0 : missing;
  const late = timers.get('delivery')?.countAbove(SLOW_MS) ?? 0;
  return { expected, delivered, late, lost, queued: missing - lost, lossRate: lost / expected };
}

/**
 * Deliveries a second: those that the timetable called for, and those that arrived while the users acted.
 * @param {import('../../record/stored-run.js').StoredTrial} trial
 * @param {import('./tally.js').Tally} tally
 * @param {number | null} askedSends a second
 */
export function deliveryRates(
  { ticks, phases: { act, acted = ticks.at(-1)?.atMs ?? 0 } },
  { counters, bookkeeping },
  askedSends,
) {
  const [expected, sent] = [counters.get('expected'), bookkeeping.get('sent')];
  if (!expected || act === undefined || acted <= act) return { asked: null, achieved: null };
  const during = ticks.reduce(
    (sum, tick) => sum + (tick.atMs <= acted ? (tick.counters.delivered ?? 0) : 0),
    0,
  );
  return {
    asked: askedSends && sent ? (askedSends * expected) / sent : null,
    achieved: (1000 * during) / (acted - act),
  };
}
