/** Which functions' allocations stay. */
import { createFrameReader } from './frames.js';
import { chargeStack, keyOf } from './owners.js';

/** @typedef {import('../../../server/agent/profiler.js').RawHeap} RawHeap */
/** @typedef {{ liveBytes: number, sites: Map<string, import('./owners.js').Site & { bytes: number }> }} HeapReading */

const MOST_FUNCTIONS = 10;
const SMALLEST_SHARE = 0.03;
/** Less than this is one sample, and may be chance. */
const FEWEST_BYTES = 12_000;

/**
 * @param {RawHeap} heap
 * @param {number} liveBytes
 * @param {string} cwd
 * @returns {HeapReading}
 */
export function chargeHeap({ profile, buffers, maps }, liveBytes, cwd) {
  const readFrame = createFrameReader(cwd, maps);
  /** @type {HeapReading['sites']} */
  const sites = new Map();
  /** @type {(stack: import('./owners.js').Frame[], bytes: number) => void} */
  const charge = (stack, bytes) => {
    const { site } = chargeStack(stack);
    sites.set(keyOf(site), { ...site, bytes: bytes + (sites.get(keyOf(site))?.bytes ?? 0) });
  };
  /** @type {[RawHeap['profile']['head'], import('./owners.js').Frame[]][]} */
  const pending = [[profile.head, []]];
  for (const [node, callers] of pending) {
    const stack = [readFrame(node.callFrame), ...callers];
    if (node.selfSize > 0) charge(stack, node.selfSize);
    for (const child of node.children) pending.push([child, stack]);
  }
  for (const { stack, bytes } of buffers) charge(stack.map(readFrame), bytes);
  return { liveBytes, sites };
}

/**
 * The clients that are online hold memory too, and as much at both readings, so only growth between the two counts.
 * @param {[HeapReading, HeapReading][]} pairs an earlier and the last reading of each process
 * @returns {(import('./owners.js').Site & { bytes: number, share: number })[]} `share` is of all growth, so memory
 *   that no sample explains leaves the shares small
 */
export function findKept(pairs) {
  /** @type {HeapReading['sites']} */
  const grown = new Map();
  for (const [before, after] of pairs) {
    for (const [key, site] of after.sites) {
      const bytes = site.bytes - (before.sites.get(key)?.bytes ?? 0);
      grown.set(key, { ...site, bytes: bytes + (grown.get(key)?.bytes ?? 0) });
    }
  }
  const sites = [...grown.values()].filter(({ bytes }) => bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const sampledBytes = sites.reduce((sum, { bytes }) => sum + bytes, 0);
  const grownBytes = pairs.reduce((sum, [before, after]) => sum + after.liveBytes - before.liveBytes, 0);
  // Of a typed array, or memory that native code holds, only the small object that points to it is ever sampled.
  const isMostlyUnseen = sampledBytes < grownBytes / 2;
  return sites
    .map((site) => ({ ...site, share: site.bytes / Math.max(sampledBytes, grownBytes) }))
    .filter(({ owner, file, bytes, share }) =>
      isMostlyUnseen && owner === 'own'
        ? bytes >= FEWEST_BYTES
        : share >= SMALLEST_SHARE && (file || !isMostlyUnseen),
    )
    .slice(0, MOST_FUNCTIONS);
}
