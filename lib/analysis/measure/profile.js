/** The stretches of a profile in which the event loop had too much to do. */

/** @typedef {NonNullable<import('../judge/diagnosis.js').Profile['slices']>[number]} Slice */

/** Any server is flat out for a moment when a few clients arrive together, so work is judged over this long. */
const STRETCH_MS = 2000;
/**
 * Libraries have work to do in any server, so they must nearly fill the time. The user's own code and the collector
 * should take little, and blocking is waste at any level.
 */
const SHARE = { saturated: 0.85, busy: 0.75, ownWork: 0.25, blocked: 0.1 };
/** Turns of the loop that every client notices: several long ones, or one very long. */
export const STALLS = { longMs: 100, several: 3, veryLongMs: 500 };

/** @param {Slice[]} slices */
export function sumSlices(slices) {
  const sum = { lengthMs: 0, starvedMs: 0, threadsMs: 0, longestMs: 0, cpuMs: 0, gcMs: 0, blockedMs: 0 };
  for (const { lengthMs, starvedMs, threadsMs = 0, longestMs, charges } of slices) {
    sum.lengthMs += lengthMs;
    sum.starvedMs += starvedMs;
    sum.threadsMs += threadsMs;
    sum.longestMs = Math.max(sum.longestMs, longestMs);
    for (const [, cpuMs, gcMs, blockedMs] of charges) {
      sum.cpuMs += cpuMs;
      sum.gcMs += gcMs;
      sum.blockedMs += blockedMs;
    }
  }
  return { ...sum, workMs: sum.cpuMs + sum.gcMs + sum.blockedMs };
}

/**
 * The stretch that starts at each slice. Time that other programs took from the server is left out of it, so a busy
 * machine makes the server look neither busier nor idler than it is.
 * @param {Slice[]} slices
 * @param {number} stretchMs
 */
export function stretchesOf(slices, stretchMs) {
  return slices.map((_, from) => {
    let to = from;
    let ownMs = 0;
    for (; to < slices.length && ownMs < stretchMs; to++) ownMs += slices[to].lengthMs - slices[to].starvedMs;
    const within = slices.slice(from, to);
    const { workMs, blockedMs } = sumSlices(within);
    const baseMs = Math.max(ownMs, stretchMs);
    return { slices: within, baseMs, workShare: workMs / baseMs, blockedShare: blockedMs / baseMs };
  });
}

/**
 * @param {Slice[]} slices
 * @param {{ owner: string }[]} sites
 */
export function findStrain(slices, sites) {
  const stretches = stretchesOf(slices, STRETCH_MS);
  /** @param {(typeof stretches)[number]} stretch */
  const isBusy = ({ slices: within, workShare, baseMs }) => {
    const charges = within.flatMap((slice) => slice.charges);
    const ownMs = charges.reduce(
      (sum, [site, cpuMs, gcMs]) => sum + gcMs + (sites[site]?.owner === 'own' ? cpuMs : 0),
      0,
    );
    return workShare >= SHARE.busy || ownMs / baseMs >= SHARE.ownWork;
  };
  /** @param {(stretch: (typeof stretches)[number]) => boolean} isPicked */
  const pick = (isPicked) => [...new Set(stretches.filter(isPicked).flatMap((stretch) => stretch.slices))];
  /** A stretch may reach past its work at either end. */
  const isWorking = (/** @type {Slice} */ slice) =>
    sumSlices([slice]).workMs >= SHARE.blocked * slice.lengthMs;

  const long = slices.filter(({ longestMs }) => longestMs >= STALLS.longMs);
  const hasStalls =
    long.length >= STALLS.several || long.some(({ longestMs }) => longestMs >= STALLS.veryLongMs);
  const busy = [...pick(isBusy).filter(isWorking), ...(hasStalls ? long : [])];
  const blocked = pick(({ blockedShare }) => blockedShare >= SHARE.blocked).filter(isWorking);
  return {
    slices: [...new Set([...busy, ...blocked])],
    isOnlyBlocked: busy.length === 0 && blocked.length > 0,
    saturatedMs: sumSlices(pick(({ workShare }) => workShare >= SHARE.saturated)).workMs,
  };
}
