/** Why a profiled server was slow, and whose work that was. */
import { chargeSites, collectorThreadsMsIn, stretchesOf, sumSlices } from '../measure/profile.js';
import { NOTICEABLE_MS, PROFILE, SERVER_CORES, SLOW_MS } from '../rules.js';
import { fillsBurst, findLateness, findThreadWork } from './lateness.js';

/** @typedef {import('../../public.js').Diagnosis} Diagnosis */
/** @typedef {import('../measure/profile.js').Slice} Slice */

const MOST_FUNCTIONS = 10;
const SMALLEST_SHARE = 0.01;

/**
 * @template {object} Site
 * @param {Site & Partial<Pick<Diagnosis['functions'][number], 'event' | 'callers' | 'call'>>} site an older record has none
 */
const withOrigin = (site) => ({
  ...site,
  event: site.event ?? null,
  callers: site.callers ?? [],
  call: site.call ?? null,
});

/**
 * @param {import('./lateness.js').Profiled} trial
 * @param {{ isTesterLimited: boolean, isLeak: boolean, joinsMs?: number }} judged with how long the joins took, if
 *   the profile holds nothing else
 * @returns {Diagnosis | null} null without a profile
 */
export function diagnoseTrial(trial, { isTesterLimited, isLeak, joinsMs = Infinity }) {
  const { sites = [], slices = [], events = [], kept = [] } = trial.stored.profile ?? {};
  if (slices.length === 0) return null;
  const busy = findBusy(slices, sites);
  const late = findLateness(trial, isTesterLimited);
  const isBurst = isBurstOfWork(trial, joinsMs);

  // A loop that was flat out for longer than it kept anyone waiting has the greater problem.
  const isWaiting = !isBurst && late?.isIdle && late.forMs >= busy.saturatedMs;
  const judged = busy.slices.length > 0 ? busy.slices : slices;
  const time = sumSlices(judged);
  /** @type {Diagnosis['cause']} */
  let cause = 'none';
  if (isWaiting) cause = 'waiting';
  else if (busy.slices.length > 0 || late || isBurst) {
    if (busy.isOnlyBlocked || time.blockedMs >= PROFILE.dominant.blocked * time.workMs) cause = 'blocking';
    else cause = time.gcMs >= PROFILE.dominant.gc * time.workMs ? 'gc' : 'cpu';
  }

  const charged = chargeSites(sites, judged, cause).map(withOrigin);
  const owners = { own: 0, 'fan-out': 0, relay: 0, library: 0, unmapped: 0 };
  for (const { owner, share } of charged) owners[owner] += share;
  const [[owner]] = Object.entries(owners).sort((a, b) => b[1] - a[1]);
  const leak = isLeak ? kept.map(withOrigin) : [];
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
    threadCores: isAtWork ? null : findThreadWork(slices, late, joinsMs),
    leak,
    holders: isLeak ? (trial.stored.holders?.found ?? null) : [],
  };
}

/** @type {(slices: Slice[], sites: { owner: string }[]) => number} the user's own code and the collector */
const ownMsIn = (slices, sites) =>
  slices
    .flatMap((slice) => slice.charges)
    .reduce((sum, [site, cpuMs, gcMs]) => sum + gcMs + (sites[site]?.owner === 'own' ? cpuMs : 0), 0);

/**
 * A few clients who log in together can wait noticeably on too little work to fill a stretch.
 * @param {import('./lateness.js').Profiled} trial
 * @param {number} joinsMs
 */
function isBurstOfWork({ stored, figures }, joinsMs) {
  const { sites = [], slices = [] } = stored.profile ?? {};
  return (
    Number(figures.latencyMs.roundtrip?.max) >= NOTICEABLE_MS &&
    fillsBurst(ownMsIn(slices, sites) + sumSlices(slices).blockedMs, joinsMs)
  );
}

/**
 * The slices in which the event loop had too much to do.
 * @param {Slice[]} slices
 * @param {{ owner: string }[]} sites
 */
function findBusy(slices, sites) {
  const stretches = stretchesOf(slices, PROFILE.stretchMs);
  /** @param {(typeof stretches)[number]} stretch */
  const isBusy = ({ slices: within, workShare, baseMs }) => {
    const ownMs = ownMsIn(within, sites);
    const helpersMs = within.reduce((sum, slice) => sum + collectorThreadsMsIn(slice), 0);
    return workShare >= PROFILE.busyShare || (ownMs + helpersMs) / baseMs >= PROFILE.ownShare;
  };
  /** @param {(stretch: (typeof stretches)[number]) => boolean} isPicked */
  const pick = (isPicked) => [...new Set(stretches.filter(isPicked).flatMap((stretch) => stretch.slices))];
  /** A stretch may reach past its work at either end. */
  const isWorking = (/** @type {Slice} */ slice) =>
    sumSlices([slice]).workMs >= PROFILE.blockedShare * slice.lengthMs;
  const long = slices.filter(({ longestMs }) => longestMs >= NOTICEABLE_MS);
  const hasStalls = long.length >= PROFILE.stalls || long.some(({ longestMs }) => longestMs >= SLOW_MS);
  const busy = [...pick(isBusy).filter(isWorking), ...(hasStalls ? long : [])];
  const blocked = pick(({ blockedShare }) => blockedShare >= PROFILE.blockedShare).filter(isWorking);
  return {
    slices: [...new Set([...busy, ...blocked])],
    isOnlyBlocked: busy.length === 0 && blocked.length > 0,
    saturatedMs: sumSlices(pick(({ workShare }) => workShare >= SERVER_CORES.full)).workMs,
  };
}
