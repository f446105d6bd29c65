import { execFile } from 'node:child_process';
import { readFile, readdir } from 'node:fs/promises';
import { basename } from 'node:path';
import { promisify } from 'node:util';
import pidtree from 'pidtree';
import pidusage from 'pidusage';
import { signalProcess } from '../base/child.js';

/** @typedef {Partial<Omit<import('../record/schema.js').Entry<'sample'>, 'atMs' | 'online'>>} Reading */

/** Listing the tree runs `ps`, which costs far more than reading its members. */
const TREE_MAX_AGE_MS = 1000;
const WRAPPER = /^-?((ba|da|z|k|a)?sh|npm|npx|yarn|pnpm|sleep|tee|cat)$/;

/**
 * @param {number} pid
 * @returns {Promise<number[]>} it and its descendants
 */
export function listTree(pid) {
  return pidtree(pid, { root: true }).catch(() => [pid]);
}

/**
 * Finds descendants whose parents have gone, by a variable that they inherited. Only Linux shows it.
 * @param {string} variable as NAME=VALUE
 */
export async function listMarked(variable) {
  const pids = (await readdir('/proc').catch(() => [])).filter((name) => /^\d+$/.test(name));
  const marked = [];
  for (const pid of pids) {
    if ((await readFile(`/proc/${pid}/environ`).catch(() => null))?.includes(variable))
      marked.push(Number(pid));
  }
  return marked;
}

/**
 * @param {number[]} pids
 * @returns {Promise<Map<number, string>>} the program that each runs, where that can be told
 */
async function listPrograms(pids) {
  const lines =
    process.platform === 'linux'
      ? await Promise.all(
          pids.map(async (pid) => `${pid} ${await readFile(`/proc/${pid}/cmdline`, 'utf8').catch(() => '')}`),
        )
      : await promisify(execFile)('ps', ['-o', 'pid=,comm=', '-p', pids.join()]).then(
          ({ stdout }) => stdout.split('\n'),
          () => [],
        );
  const words = lines.map((line) => line.trim().split(/[\s\0]+/));
  return new Map(words.map(([pid, program = '']) => [Number(pid), basename(program)]));
}

/**
 * How many processes could share the busiest one's work: those that run the same program, less the ones that only
 * started others, as npm, nodemon and a cluster's primary do.
 * @param {{ pid: number, ppid: number }[]} members
 * @param {Map<number, string>} programs
 * @param {number} busiest
 */
export function countPeers(members, programs, busiest) {
  const parents = new Map(members.map(({ pid, ppid }) => [pid, ppid]));
  const isWrapper = (/** @type {number} */ pid) => WRAPPER.test(programs.get(pid) ?? '');
  const alike = members.filter(({ pid }) => !isWrapper(pid) && programs.get(pid) === programs.get(busiest));
  const starters = new Set();
  for (const { ppid } of alike)
    for (
      let above = parents.has(ppid) ? ppid : undefined;
      above && !starters.has(above);
      above = parents.get(above)
    )
      starters.add(above);
  // A busy process's own children are its helpers, not its peers.
  return starters.has(busiest) ? 1 : Math.max(1, alike.filter(({ pid }) => !starters.has(pid)).length);
}

/** @returns {(pid: number) => Promise<number>} the seconds so far for which the given main thread was kept from a core; only Linux tells */
function watchStarvation() {
  let last = { pid: 0, waitedNs: 0 };
  let totalNs = 0;
  return async (pid) => {
    const waitedNs = Number((await readFile(`/proc/${pid}/schedstat`, 'utf8').catch(() => '')).split(' ')[1]);
    if (pid === last.pid) totalNs += waitedNs - last.waitedNs || 0;
    last = { pid, waitedNs };
    return totalNs / 1e9;
  };
}

/**
 * Reads the CPU time and resident memory of a process, by default with its descendants.
 * @param {number} pid
 * @param {{ withDescendants: boolean }} [options]
 * @returns {() => Promise<Reading | null>} null once the process is gone
 */
export function watchProcess(pid, { withDescendants } = { withDescendants: true }) {
  /** @type {Map<number, { lastMs: number, workedMs: number }>} each member's CPU time, and its growth while watched */
  const seen = new Map();
  let totalMs = 0;
  let busiest = { pid, workedMs: 0 };
  let members = [pid];
  /** @type {Map<number, string>} */
  let programs = new Map();
  let listedAt = -Infinity;
  const starvedSecondsOf = watchStarvation();

  const read = async () => {
    if (withDescendants && performance.now() - listedAt > TREE_MAX_AGE_MS) {
      listedAt = performance.now();
      // A member whose parent has gone is no longer listed, and still counts. The tester never does.
      members = [...new Set([...seen.keys(), ...(await listTree(pid))])].filter(
        (member) => member !== process.pid,
      );
      programs = await listPrograms(members);
    }
    const usages = await Promise.all(
      members.map((member) => pidusage(member, { maxage: 5000 }).catch(() => null)),
    );
    const alive = usages.filter((usage) => usage !== null).filter((usage) => usage.memory > 0);
    if (alive.length === 0) return null;
    const isFirst = seen.size === 0;
    for (const member of seen.keys()) if (!signalProcess(member, 0)) seen.delete(member);
    // `cpu` is too coarse at short intervals, so this sums differences of `ctime`.
    for (const usage of alive) {
      const before = seen.get(usage.pid) ?? { lastMs: 0, workedMs: 0 };
      const growthMs = Math.max(0, usage.ctime - before.lastMs);
      const workedMs = isFirst ? 0 : before.workedMs + growthMs;
      totalMs += growthMs;
      seen.set(usage.pid, { lastMs: usage.ctime, workedMs });
      if (workedMs > busiest.workedMs) busiest = { pid: usage.pid, workedMs };
    }
    // Until one has worked, the youngest stands in: it is never one that only started the others.
    const typical = busiest.workedMs > 0 ? busiest : alive.reduce((a, b) => (b.elapsed <= a.elapsed ? b : a));
    return {
      cpuSeconds: totalMs / 1000,
      rssBytes: alive.reduce((sum, usage) => sum + usage.memory, 0),
      busiestCpuSeconds: busiest.workedMs / 1000,
      starvedSeconds: await starvedSecondsOf(typical.pid),
      processes: countPeers(alive, programs, typical.pid),
    };
  };
  /** @type {Promise<Reading | null>} */
  let turn = Promise.resolve(null);
  return () => (turn = turn.then(read));
}
