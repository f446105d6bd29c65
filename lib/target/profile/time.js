/** Joins a CPU profile, which says where the thread was, to the kernel's counters, which say whether it was running. */

/** @typedef {import('../../../server/agent/turns.js').Turn} Turn */
/**
 * @typedef {object} WeighedSlice
 * @property {number} lengthMs
 * @property {number} starvedMs ready to run, and kept waiting by other programs
 * @property {number} longestMs the most work in one turn of the loop
 * @property {Map<number, { cpuMs: number, gcMs: number, blockedMs: number }>} nodes by the profile's node. Garbage
 *   collection goes to the node that ran before it: allocation is what sets it off.
 */

const SHORTEST_SLICE_MS = 250;
const MOST_SLICES = 240;
/** Without the kernel's word, only a turn that hardly ran at all counts as blocked. */
const SURELY_BLOCKED = { cpuShare: 0.2, busyMs: 20 };
/** Stands for time in which no sample was taken. */
export const NO_NODE = -1;

/**
 * @param {Pick<import('../../../server/agent/profiler.js').RawProfile, 'cpu' | 'endMs' | 'stolenShare' | 'turns'>} raw
 * @returns {WeighedSlice[]}
 */
export function weighSlices({ cpu, endMs, stolenShare, turns }) {
  const idOf = (/** @type {string} */ name) =>
    cpu.nodes.find(({ callFrame }) => callFrame.functionName === name)?.id;
  const [idle, collector] = [idOf('(idle)'), idOf('(garbage collector)')];
  const { samples = [], timeDeltas = [] } = cpu;
  const sliceMs = Math.max(SHORTEST_SLICE_MS, turns.reduce((sum, turn) => sum + turn[1], 0) / MOST_SLICES);

  /** @type {WeighedSlice[]} */
  const slices = [];
  let at = 0;
  let sampleMs = endMs - (cpu.endTime - cpu.startTime) / 1000 + (timeDeltas[0] ?? 0) / 1000;
  let lastNode = NO_NODE;
  let open = openSlice();

  for (const turn of turns) {
    const [turnEndMs, lengthMs, busyMs] = turn;
    /** @type {Map<number, number>} */
    const hits = new Map();
    /** @type {number[]} */
    const collections = [];
    for (; at < samples.length && sampleMs <= turnEndMs; sampleMs += (timeDeltas[++at] ?? 0) / 1000) {
      if (sampleMs < turnEndMs - lengthMs || samples[at] === idle) continue;
      if (samples[at] === collector) collections.push(lastNode);
      else hits.set((lastNode = samples[at]), (hits.get(lastNode) ?? 0) + 1);
    }
    const { cpuMs, blockedMs } = splitTurn(turn, stolenShare);
    const count = collections.length + [...hits.values()].reduce((sum, each) => sum + each, 0);

    // A blocking call leaves the same stack in every sample, so the commonest stacks take the blocked samples. The
    // collector takes none: when it waits for its helper threads, the machine is short of cores.
    const sampleWorthMs = (cpuMs + blockedMs) / (count || 1);
    let unplacedMs = Math.max(0, blockedMs - collections.length * sampleWorthMs);
    let placedMs = 0;
    for (const [node, times] of [...hits].sort((a, b) => b[1] - a[1])) {
      const nodeBlockedMs = Math.min(unplacedMs, times * sampleWorthMs);
      unplacedMs -= nodeBlockedMs;
      placedMs += nodeBlockedMs;
      open.add(node, 'blockedMs', nodeBlockedMs);
      open.add(node, 'cpuMs', times * sampleWorthMs - nodeBlockedMs);
    }
    for (const node of collections) open.add(node, 'gcMs', sampleWorthMs);

    open.cpuMs += cpuMs;
    open.slice.lengthMs += lengthMs;
    open.slice.starvedMs += Math.max(0, busyMs - cpuMs - placedMs);
    open.slice.longestMs = Math.max(open.slice.longestMs, cpuMs + placedMs);
    if (open.slice.lengthMs >= sliceMs || turn === turns.at(-1)) {
      slices.push(open.close());
      open = openSlice();
    }
  }
  return slices;
}

/**
 * @param {Turn} turn
 * @param {number} stolenShare
 */
function splitTurn([, , busyMs, ranMs, queuedMs], stolenShare) {
  const cpuMs = Math.max(0, Math.min(ranMs, busyMs));
  const offMs = busyMs - cpuMs;
  if (queuedMs !== null) return { cpuMs, blockedMs: Math.max(0, offMs - queuedMs - cpuMs * stolenShare) };
  const isBlocked = busyMs > SURELY_BLOCKED.busyMs && cpuMs < SURELY_BLOCKED.cpuShare * busyMs;
  return { cpuMs, blockedMs: isBlocked ? offMs : 0 };
}

function openSlice() {
  /** @type {WeighedSlice} */
  const slice = { lengthMs: 0, starvedMs: 0, longestMs: 0, nodes: new Map() };
  return {
    slice,
    cpuMs: 0,
    /** @type {(node: number, field: 'cpuMs' | 'gcMs' | 'blockedMs', ms: number) => void} */
    add(node, field, ms) {
      const times = slice.nodes.get(node) ?? { cpuMs: 0, gcMs: 0, blockedMs: 0 };
      times[field] += ms;
      slice.nodes.set(node, times);
    },
    /** Samples give the proportions, and the kernel gives the total. */
    close() {
      const sampledMs = [...slice.nodes.values()].reduce((sum, times) => sum + times.cpuMs + times.gcMs, 0);
      if (sampledMs === 0) this.add(NO_NODE, 'cpuMs', this.cpuMs);
      for (const times of sampledMs > 0 ? slice.nodes.values() : []) {
        times.cpuMs *= this.cpuMs / sampledMs;
        times.gcMs *= this.cpuMs / sampledMs;
      }
      return slice;
    },
  };
}
