/** Sums over the slices of a profile. */

/** @typedef {NonNullable<import('../../record/stored-run.js').StoredTrial['profile']>} Profile */
/** @typedef {NonNullable<Profile['slices']>[number]} Slice */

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
 * The collector has threads of its own. Where the loop did little but collect, the other threads' work is theirs.
 * @param {Slice} slice
 */
export function collectorThreadsMsIn(slice) {
  const { threadsMs, cpuMs, gcMs } = sumSlices([slice]);
  return gcMs > cpuMs ? threadsMs : 0;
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
 * Each site's share of one kind of time, the largest first.
 * @param {NonNullable<Profile['sites']>} sites
 * @param {Slice[]} slices
 * @param {string} kind `blocking`, `gc`, or anything else for all CPU time
 */
export function chargeSites(sites, slices, kind) {
  const totals = sites.map(() => 0);
  for (const [index, cpuMs, gcMs, blockedMs] of slices.flatMap(({ charges }) => charges)) {
    if (index < totals.length)
      totals[index] += kind === 'blocking' ? blockedMs : kind === 'gc' ? gcMs : cpuMs + gcMs;
  }
  const sum = totals.reduce((total, ms) => total + ms, 0);
  return sites
    .map((site, index) => ({ ...site, share: totals[index] / (sum || 1) }))
    .sort((a, b) => b.share - a.share);
}
