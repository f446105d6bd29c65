/** Joins a CPU profile, which says where the thread was, to the kernel's counters, which say whether it was running. */

/** @typedef {import('../../../server/agent/turns.js').Turn} Turn */
/** @typedef {{ cpuMs: number, gcMs: number, blockedMs: number }} Times */
/**
 * @typedef {object} WeighedSlice
 * @property {number} lengthMs
 * @property {number} starvedMs it had work to do, and other programs had the cores
 * @property {number} threadsMs the CPU time of the other threads
 * @property {number} longestMs the most work in one turn of the loop
 * @property {Map<number, Times>} nodes by the profile's node. A garbage collection goes to the function that it
 *   interrupted, since allocation is what sets it off, and one between two functions goes to NO_NODE.
 */

const SHORTEST_SLICE_MS = 250;
const MOST_SLICES = 240;
/** Without the kernel's word on waiting for a core, only a turn that hardly ran at all can count as blocked. */
const SURELY_BLOCKED_CPU_SHARE = 0.2;
/** The agent's timer ends a turn this often, so an idle loop cannot sleep for longer in one. */
const TURN_STEP_MS = 27;
/** Stands for CPU time outside JavaScript. */
export const NO_NODE = -1;

/**
 * @param {Pick<import('../../../server/agent/profiler.js').RawProfile, 'cpu' | 'endMs' | 'stolenShare' | 'turns'>} raw
 * @param {(node: number) => boolean} [isSend]
 * @returns {{ slices: WeighedSlice[], owed: Map<string, { idleMs: number, idleShare: number }> }} `owed` tells, for each
 *   event, how long the loop was idle while it owed a reply, and what share of the replies' time that was
 */
export function weighTurns({ cpu, endMs, stolenShare, turns }, isSend = () => false) {
  const takeSamples = readSamples(cpu, endMs);
  const sliceMs = Math.max(
    SHORTEST_SLICE_MS,
    turns.reduce((sum, turn) => sum + turn.lengthMs, 0) / MOST_SLICES,
  );
  /** @type {WeighedSlice[]} */
  const slices = [];
  /** @type {Map<string, { idleMs: number, waitedMs: number, waitedIdleMs: number }>} */
  const owing = new Map();
  let open = openSlice();

  for (const turn of turns) {
    const { lengthMs, cpuMs, queuedMs } = turn;
    const samples = takeSamples(turn);
    const ownMs = Math.max(cpuMs, lengthMs - (queuedMs ?? 0) - cpuMs * stolenShare);
    const sampleMs = ownMs / (samples.count || 1);

    let unplacedMs = findBlockedMs(turn, samples, ownMs);
    const blockedMs = unplacedMs;
    // A blocking call leaves the same stack in every sample, so the commonest stacks take the blocked time.
    for (const [node, hits] of [...samples.hits].sort((a, b) => b[1] - a[1])) {
      const placedMs = Math.min(unplacedMs, hits * sampleMs);
      unplacedMs -= placedMs;
      open.add(node, 'blockedMs', placedMs);
      open.add(node, 'cpuMs', hits * sampleMs - placedMs);
    }
    for (const node of samples.collections) open.add(node, 'gcMs', sampleMs);

    // An idle thread queues for a core too, whenever a sample wakes it, and loses nothing by that.
    const workMs = cpuMs + blockedMs;
    const outsideMs = samples.count === 0 ? Infinity : samples.outside * sampleMs;
    const asleepMs = Math.max(0, Math.min(ownMs - workMs, outsideMs, TURN_STEP_MS));
    const idleMs = (lengthMs * asleepMs) / (ownMs || 1);
    for (const [name, replies] of turn.owed) {
      const sums = owing.get(name) ?? { idleMs: 0, waitedMs: 0, waitedIdleMs: 0 };
      sums.idleMs += idleMs;
      sums.waitedMs += replies * lengthMs;
      sums.waitedIdleMs += replies * idleMs;
      owing.set(name, sums);
    }

    open.cpuMs += cpuMs;
    // Only where the kernel counts the wait for a core is its CPU clock fine enough for one send.
    open.sendsMs += queuedMs === null ? Infinity : turn.sendsMs;
    open.slice.lengthMs += lengthMs;
    open.slice.threadsMs += turn.threadsMs;
    open.slice.starvedMs += Math.max(0, lengthMs - idleMs - workMs);
    open.slice.longestMs = Math.max(open.slice.longestMs, workMs);
    if (open.slice.lengthMs >= sliceMs || turn === turns.at(-1)) {
      slices.push(capSends(open.close(), open.sendsMs, isSend));
      open = openSlice();
    }
  }
  const owed = [...owing].map(
    ([name, { idleMs, waitedMs, waitedIdleMs }]) =>
      /** @type {const} */ ([name, { idleMs, idleShare: waitedIdleMs / (waitedMs || 1) }]),
  );
  return { slices, owed: new Map(owed) };
}

/**
 * @param {Pick<import('../../../server/agent/profiler.js').RawProfile, 'cpu' | 'endMs' | 'turns'>} raw
 * @returns {Map<number, { hits: number, origins: Map<number, number> }>} each node's samples, and how many of them
 *   each origin stands for
 */
export function countSamples({ cpu: { samples = [], timeDeltas = [], startTime, endTime }, endMs, turns }) {
  const spans = turns.flatMap((turn) => turn.spans);
  /** @type {ReturnType<typeof countSamples>} */
  const counts = new Map();
  let atMs = endMs - (endTime - startTime) / 1000;
  let next = 0;
  for (const [at, node] of samples.entries()) {
    atMs += timeDeltas[at] / 1000;
    while (next < spans.length && spans[next][1] < atMs) next++;
    const count = counts.get(node) ?? { hits: 0, origins: new Map() };
    counts.set(node, count);
    count.hits++;
    const [fromMs = Infinity, , origin, weight] = spans[next] ?? [];
    if (fromMs <= atMs) count.origins.set(origin, (count.origins.get(origin) ?? 0) + weight);
  }
  return counts;
}

/**
 * The kernel says how long the thread slept, and the samples say whether it slept inside a function or between two.
 * Node's own count of idle time cannot be used: it loses the waits that a sample interrupts.
 * @param {Turn} turn
 * @param {ReturnType<ReturnType<typeof readSamples>>} samples
 * @param {number} ownMs the turn, less the time spent waiting for a core
 */
function findBlockedMs({ cpuMs, queuedMs }, { count, outside, collections, repeated }, ownMs) {
  if (count === 0 || (queuedMs === null && cpuMs > SURELY_BLOCKED_CPU_SHARE * ownMs)) return 0;
  const sampleMs = ownMs / count;
  // The collector sleeps too, when its helper threads are short of cores.
  const insideMs = (count - outside - collections.length) * sampleMs;
  // In a turn that was partly idle, a lone sample may be chance, and a run of the same stack is not.
  return Math.max(0, Math.min(insideMs - cpuMs, outside > 0 ? repeated * sampleMs : Infinity));
}

/**
 * @param {import('node:inspector').Profiler.Profile} profile
 * @param {number} endMs when it ended, on the clock of the turns
 */
function readSamples({ nodes, samples = [], timeDeltas = [], startTime, endTime }, endMs) {
  const [idle, program, collector] = ['(idle)', '(program)', '(garbage collector)'].map(
    (name) => nodes.find(({ callFrame }) => callFrame.functionName === name)?.id,
  );
  let at = 0;
  let atMs = endMs - (endTime - startTime - (timeDeltas[0] ?? 0)) / 1000;
  const parents = new Map(nodes.flatMap(({ id, children = [] }) => children.map((child) => [child, id])));
  const isScript = (/** @type {number} */ node) => node !== idle && node !== program && node !== undefined;
  let interrupted = NO_NODE;
  /** The function that ran both before and after the collection that starts at this sample. */
  const findInterrupted = (/** @type {number} */ from) => {
    let to = from;
    while (samples[to] === collector) to++;
    const [before, after] = [samples[from - 1], samples[to]];
    const isSame = before === after || parents.get(before) === after || parents.get(after) === before;
    if (!isSame || !isScript(before) || !isScript(after)) return NO_NODE;
    return parents.get(after) === before ? after : before;
  };

  /** @param {Turn} turn each in order */
  return (turn) => {
    /** @type {{ count: number, outside: number, repeated: number, hits: Map<number, number>, collections: number[] }} */
    const taken = { count: 0, outside: 0, repeated: 0, hits: new Map(), collections: [] };
    for (; at < samples.length && atMs <= turn.endMs; atMs += (timeDeltas[++at] ?? 0) / 1000) {
      if (atMs < turn.endMs - turn.lengthMs) continue;
      const node = samples[at];
      taken.count++;
      if (node === idle || node === program) taken.outside++;
      else if (node === collector) {
        if (samples[at - 1] !== collector) interrupted = findInterrupted(at);
        taken.collections.push(interrupted);
      } else {
        if (node === samples[at - 1] || node === samples[at + 1]) taken.repeated++;
        taken.hits.set(node, (taken.hits.get(node) ?? 0) + 1);
      }
    }
    return taken;
  };
}

/**
 * A send wakes its receiver, which on a shared machine takes the core, and the samples of that wait all land in the
 * send. What they claim beyond the sends' measured time belongs to everything else that ran.
 * @param {WeighedSlice} slice
 * @param {number} sendsMs
 * @param {(node: number) => boolean} isSend
 */
function capSends(slice, sendsMs, isSend) {
  const [claimedMs, otherMs] = [true, false].map((wanted) =>
    [...slice.nodes].reduce((sum, [node, { cpuMs }]) => sum + (isSend(node) === wanted ? cpuMs : 0), 0),
  );
  for (const [node, times] of claimedMs > sendsMs && otherMs > 0 ? slice.nodes : [])
    times.cpuMs *= isSend(node) ? sendsMs / claimedMs : 1 + (claimedMs - sendsMs) / otherMs;
  return slice;
}

function openSlice() {
  /** @type {WeighedSlice} */
  const slice = { lengthMs: 0, starvedMs: 0, threadsMs: 0, longestMs: 0, nodes: new Map() };
  return {
    slice,
    cpuMs: 0,
    sendsMs: 0,
    /** @type {(node: number, field: keyof Times, ms: number) => void} */
    add(node, field, ms) {
      const times = slice.nodes.get(node) ?? { cpuMs: 0, gcMs: 0, blockedMs: 0 };
      times[field] += ms;
      slice.nodes.set(node, times);
    },
    /** Samples give the proportions, and the kernel gives the total. */
    close() {
      const sampledMs = [...slice.nodes.values()].reduce((sum, times) => sum + times.cpuMs + times.gcMs, 0);
      for (const times of sampledMs > this.cpuMs ? slice.nodes.values() : []) {
        times.cpuMs *= this.cpuMs / sampledMs;
        times.gcMs *= this.cpuMs / sampledMs;
      }
      this.add(NO_NODE, 'cpuMs', Math.max(0, this.cpuMs - sampledMs));
      return slice;
    },
  };
}
