import pidtree from 'pidtree';
import pidusage from 'pidusage';
import { signalProcess } from '../base/child.js';

/** @typedef {Partial<Omit<import('../record/schema.js').Entry<'sample'>, 'atMs' | 'online'>>} Reading */

/** Listing the tree runs `ps`, which costs far more than reading its members. */
const TREE_MAX_AGE_MS = 1000;

/**
 * @param {number} pid
 * @returns {Promise<number[]>} it and its descendants
 */
export function listTree(pid) {
  return pidtree(pid, { root: true }).catch(() => [pid]);
}

/**
 * Reads the CPU time and resident memory of a process, by default with its descendants.
 * @param {number} pid
 * @param {{ withDescendants: boolean }} [options]
 * @returns {() => Promise<Reading | null>} null once the process is gone
 */
export function watchProcess(pid, { withDescendants } = { withDescendants: true }) {
  /** @type {Map<number, number>} each member's CPU time when last seen */
  let seenMs = new Map();
  let totalMs = 0;
  let members = [pid];
  let listedAt = -Infinity;

  return async () => {
    if (withDescendants && performance.now() - listedAt > TREE_MAX_AGE_MS) {
      listedAt = performance.now();
      // A member whose parent has gone is no longer listed, and still counts. The tester never does.
      members = [...new Set([...seenMs.keys(), ...(await listTree(pid))])].filter(
        (member) => member !== process.pid,
      );
    }
    const usages = await Promise.all(
      members.map((member) => pidusage(member, { maxage: 5000 }).catch(() => null)),
    );
    const alive = usages.filter((usage) => usage !== null).filter((usage) => usage.memory > 0);
    if (alive.length === 0) return null;
    // `cpu` is too coarse at short intervals, so this sums differences of `ctime`.
    for (const usage of alive) totalMs += Math.max(0, usage.ctime - (seenMs.get(usage.pid) ?? 0));
    seenMs = new Map([
      ...[...seenMs].filter(([member]) => signalProcess(member, 0)),
      ...alive.map((usage) => /** @type {const} */ ([usage.pid, usage.ctime])),
    ]);
    return { cpuSeconds: totalMs / 1000, rssBytes: alive.reduce((sum, usage) => sum + usage.memory, 0) };
  };
}
