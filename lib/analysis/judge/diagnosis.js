/** Why a profiled server was slow, and whose work that was. docs/diagnosis.md gives the rules in words. */
import { findStrain, sumSlices } from '../measure/profile.js';
import { findLateness, findThreadWork } from '../measure/lateness.js';

/** @typedef {import('../../public.js').Diagnosis} Diagnosis */
/** @typedef {NonNullable<import('../../record/stored-run.js').StoredTrial['profile']>} Profile */

/** The share of the work that makes one of these the cause. A healthy server blocks for none, and collects for a tenth. */
const DOMINANT = { blocked: 1 / 3, gc: 0.2 };
const MOST_FUNCTIONS = 10;
const SMALLEST_SHARE = 0.01;

/**
 * @param {Pick<import('../../record/stored-run.js').StoredTrial, 'profile' | 'params' | 'target'>} stored
 * @param {Pick<import('../../public.js').TrialSummary, 'latencyMs' | 'generator' | 'errors' | 'retention'>} summary
 * @returns {Diagnosis | null} null without a profile
 */
export function diagnoseTrial(stored, summary) {
  const { sites = [], slices = [], events = [], kept = [] } = stored.profile ?? {};
  if (slices.length === 0) return null;
  const strain = findStrain(slices, sites);
  const late = findLateness(events, slices, stored, summary);

  // A loop that was flat out for longer than it kept anyone waiting has the greater problem.
  const isWaiting = late?.isIdle && late.forMs >= strain.saturatedMs;
  const strained = strain.slices.length > 0 ? strain.slices : slices;
  const time = sumSlices(strained);
  /** @type {Diagnosis['cause']} */
  let cause = 'none';
  if (isWaiting) cause = 'waiting';
  else if (strain.slices.length > 0 || late) {
    if (strain.isOnlyBlocked || time.blockedMs >= DOMINANT.blocked * time.workMs) cause = 'blocking';
    else cause = time.gcMs >= DOMINANT.gc * time.workMs ? 'gc' : 'cpu';
  }

  const charged = chargeSites(sites, strained, cause);
  const owners = { own: 0, 'fan-out': 0, relay: 0, library: 0 };
  for (const { owner, share } of charged) owners[owner] += share;
  const [[owner]] = Object.entries(owners).sort((a, b) => b[1] - a[1]);
  const leak = summary.retention?.suspected ? kept : [];
  const ranked = charged.filter(({ name, share }) => share >= SMALLEST_SHARE && name !== '(other)');
  const isAtWork = cause !== 'none' && cause !== 'waiting';
  const shareOf = (/** @type {number} */ ms) => (time.lengthMs > 0 ? ms / time.lengthMs : 0);

  return {
    cause,
    owner: isAtWork ? /** @type {Diagnosis['owner']} */ (owner) : null,
    owners,
    functions:
      cause === 'waiting' ? [] : cause === 'none' && leak.length > 0 ? leak : ranked.slice(0, MOST_FUNCTIONS),
    events: events
      .toSorted((a, b) => b.cpuMs - a.cpuMs)
      .map(({ name, count, cpuMs, replies, replyMs }) => ({
        name,
        count,
        cpuMs: cpuMs / (count || 1),
        replyMs: replies > 0 ? replyMs / replies : null,
      })),
    time: {
      durationMs: time.lengthMs,
      cpu: shareOf(time.cpuMs),
      gc: shareOf(time.gcMs),
      blocked: shareOf(time.blockedMs),
      starved: shareOf(time.starvedMs),
      longestMs: time.longestMs,
    },
    late: late && { name: late.name, ms: late.ms },
    threadCores: isWaiting ? findThreadWork(slices, late) : null,
    leak,
  };
}

/**
 * Each site's share of the kind of time that is the cause.
 * @param {NonNullable<Profile['sites']>} sites
 * @param {NonNullable<Profile['slices']>} slices
 * @param {Diagnosis['cause']} cause
 */
function chargeSites(sites, slices, cause) {
  const totals = sites.map(() => 0);
  for (const [index, cpuMs, gcMs, blockedMs] of slices.flatMap(({ charges }) => charges)) {
    if (index < totals.length)
      totals[index] += cause === 'blocking' ? blockedMs : cause === 'gc' ? gcMs : cpuMs + gcMs;
  }
  const sum = totals.reduce((total, ms) => total + ms, 0);
  return sites
    .map((site, index) => ({ ...site, share: totals[index] / (sum || 1) }))
    .sort((a, b) => b.share - a.share);
}
