/** What the system says of processes. Linux is read through /proc, so it needs no `ps`. */
import { readFileSync, readdirSync } from 'node:fs';
import pidtree from 'pidtree';
import pidusage from 'pidusage';

/** @typedef {Partial<Omit<import('../record/schema.js').Entry<'sample'>, 'atMs' | 'online'>>} Reading */
/** @typedef {{ pid: number, ppid?: number, program?: string, startedAt?: number }} Process */
/** @typedef {{ cpuMs: number, rssBytes: number, starvedMs?: number }} Usage */
/** @typedef {ReturnType<typeof watchFamily>} Family */

export const HAS_PROC = process.platform === 'linux';
/** /proc counts CPU time in hundredths of a second, whatever the kernel's own clock. */
const TICK_MS = 10;

/** @type {(pid: number, name: string) => string} empty once the process has gone */
const readProc = (pid, name) => {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'latin1');
  } catch {
    return '';
  }
};

/** @param {number} pid */
function readStat(pid) {
  const [, program, rest] = /\(([^]*)\) (.*)/.exec(readProc(pid, 'stat')) ?? [];
  // A zombie has ended, though a container without an init never reaps it.
  if (!rest || /^[ZX]/.test(rest)) return null;
  const fields = rest.split(' ').map(Number);
  return { pid, ppid: fields[1], program, startedAt: fields[19], cpuMs: (fields[11] + fields[12]) * TICK_MS };
}

/** @returns {Promise<Process[]>} */
async function listProcesses() {
  if (!HAS_PROC) return pidtree(-1, { advanced: true }).catch(() => []);
  return readdirSync('/proc').flatMap((name) => (/^\d/.test(name) && readStat(Number(name))) || []);
}

/**
 * @param {Process[]} processes
 * @param {Iterable<number>} roots
 * @returns {Process[]} the roots and their descendants
 */
export function descendantsOf(processes, roots) {
  const pids = new Set(roots);
  for (const above of pids) for (const { pid, ppid } of processes) if (ppid === above) pids.add(pid);
  return processes.filter(({ pid }) => pids.has(pid));
}

/**
 * Counts these processes with their idle peers: those that run the same command but for its numbers, such as a port,
 * and are neither above nor below them.
 * @param {Process[]} processes
 * @param {number[]} pids
 */
export function countWithPeers(processes, pids) {
  const commandOf = (/** @type {number} */ pid) => readProc(pid, 'cmdline').replace(/\d+/g, '');
  const commands = new Set(pids.map(commandOf));
  const below = descendantsOf(processes, pids);
  const isPeer = (/** @type {Process} */ { pid }) =>
    commandOf(pid) !== '' &&
    commands.has(commandOf(pid)) &&
    !descendantsOf(processes, [pid]).some((each) => below.includes(each));
  return pids.length + processes.filter((each) => !below.includes(each) && isPeer(each)).length;
}

/**
 * Follows a process and all that it starts. A member stays one when its parent has gone.
 * @param {number} root
 * @param {number} [mark] a limit on file locks that only this family has, which finds even a daemon
 */
export function watchFamily(root, mark) {
  /** @type {Map<number, number | undefined>} when each started, since an id is given out again after its process */
  let members = new Map([[root, HAS_PROC ? readStat(root)?.startedAt : undefined]]);
  let examined = new Set();
  const isMarked = (/** @type {number} */ pid) =>
    Number(/^Max file locks +(\d+)/m.exec(readProc(pid, 'limits'))?.[1]) === mark;
  return {
    async list() {
      // The tester is never a member, and nor are its generators, though it may descend from the root.
      const all = (await listProcesses()).filter(({ pid }) => pid !== process.pid);
      const pids = all.map(({ pid }) => pid);
      const marked = mark ? pids.filter((pid) => !examined.has(pid) && isMarked(pid)) : [];
      examined = new Set(pids);
      const kept = all.filter(({ pid, startedAt }) => members.has(pid) && members.get(pid) === startedAt);
      const found = descendantsOf(all, [...kept.map(({ pid }) => pid), ...marked]);
      members = new Map(found.map(({ pid, startedAt }) => [pid, startedAt]));
      return found;
    },
  };
}

/**
 * @param {number} pid
 * @returns {Promise<Usage | null>} `starvedMs` is how long its main thread was kept from a core, which only Linux tells
 */
async function readUsage(pid) {
  if (!HAS_PROC) {
    const usage = await pidusage(pid, { maxage: 5000 }).catch(() => null);
    return usage?.memory ? { cpuMs: usage.ctime, rssBytes: usage.memory } : null;
  }
  const stat = readStat(pid);
  const rssBytes = 1024 * Number(/^VmRSS:\s+(\d+)/m.exec(readProc(pid, 'status'))?.[1]);
  const starvedMs = Number(readProc(pid, 'schedstat').split(' ')[1]) / 1e6;
  return stat && rssBytes ? { cpuMs: stat.cpuMs, rssBytes, ...(starvedMs >= 0 && { starvedMs }) } : null;
}

/**
 * @param {number[]} pids
 * @returns {Promise<Map<number, Usage>>} of those that still run
 */
export async function readUsages(pids) {
  const usages = await Promise.all(pids.map(readUsage));
  return new Map(usages.flatMap((usage, at) => (usage ? [[pids[at], usage]] : [])));
}

/**
 * Reads the resident memory of a process with all its descendants, whatever they do.
 * @param {number} pid
 * @returns {() => Promise<{ rssBytes: number } | null>} null once they are gone
 */
export function watchProcess(pid) {
  const family = watchFamily(pid);
  return async () => {
    const usages = [...(await readUsages((await family.list()).map((member) => member.pid))).values()];
    return usages.length > 0 ? { rssBytes: usages.reduce((sum, usage) => sum + usage.rssBytes, 0) } : null;
  };
}
