/** Reduces an agent's profile, which runs to megabytes, to the line that the record keeps. It judges nothing. */
import { createTracer } from './callers.js';
import { shareOutCollections, weighAllocators } from './collections.js';
import { chargeFanOut } from './fan-out.js';
import { createFrameReader } from './frames.js';
import { chargeStack, keyOf } from './owners.js';
import { NO_NODE, countSamples, weighTurns } from './time.js';

/** @typedef {import('../../../server/agent/profiler.js').RawProfile} RawProfile */
/** @typedef {import('./owners.js').Frame} Frame */
/** @typedef {import('./owners.js').Site} Site */
/** @typedef {import('./time.js').Times} Times */

const FIELDS = /** @type {const} */ (['cpuMs', 'gcMs', 'blockedMs']);
const TOP_FUNCTIONS = 12;
const MOST_SITES = 30;
/** The most that the sockets' later work can cost, for each unit of time spent handing them messages. */
const TRANSPORT_PER_SENDING = 10;
const FLAME = { smallestShare: 0.003, deepest: 80 };

/** @param {Times} times */
const totalOf = ({ cpuMs, gcMs, blockedMs }) => cpuMs + gcMs + blockedMs;
/**
 * Between two callers, these would make a flame graph twice as tall, and say nothing.
 * @param {Frame} frame
 */
const isPlumbing = ({ kind, file }) =>
  kind === 'node' || kind === 'agent' || (kind === 'library' && /^async\//.test(String(file)));
/** @param {number} ms */
const round = (ms) => Math.round(ms * 100) / 100;

/** @param {RawProfile} raw */
export function digestProfile(raw) {
  const readFrame = createFrameReader(raw.cwd, raw.heap.maps);
  const frames = new Map(raw.cpu.nodes.map(({ id, callFrame }) => [id, readFrame(callFrame)]));
  const parents = new Map(
    raw.cpu.nodes.flatMap(({ id, children = [] }) => children.map((child) => [child, id])),
  );
  const counts = countSamples(raw);
  /** @type {Map<number, import('./callers.js').Traced>} */
  const known = new Map();
  /** @param {number} node */
  const describe = (node) => {
    let found = known.get(node);
    if (found) return found;
    const stack = [];
    // The root has no parent, and is no function.
    for (let id = node; id !== NO_NODE && parents.has(id); id = Number(parents.get(id)))
      stack.push(/** @type {Frame} */ (frames.get(id)));
    known.set(
      node,
      (found = { stack, ...chargeStack(stack), hits: 0, origins: new Map(), ...counts.get(node) }),
    );
    return found;
  };
  const sampled = [...counts.keys()].map(describe);
  chargeFanOut(sampled);
  const origins = raw.origins.map((origin) => ({ ...origin, stack: origin.stack.map(readFrame) }));

  const { slices, owed } = weighTurns(raw, (node) => Boolean(describe(node).receivers));
  const allocators = weighAllocators(slices);
  const charged = slices.map(({ nodes }) => chargeSlice(shareOutCollections(nodes, allocators), describe));
  const { sites, indexOf } = chooseSites(charged);
  const busy = raw.cpu.nodes.filter(({ callFrame }) => callFrame.functionName !== '(idle)');
  const heapNodes = [raw.heap.profile.head];
  for (const node of heapNodes) heapNodes.push(...node.children);

  return {
    cpu: rank(busy.map((node) => [readFrame(node.callFrame), node.hitCount ?? 0])),
    heap: rank(heapNodes.map((node) => [readFrame(node.callFrame), node.selfSize])),
    sites: sites.map(createTracer(sampled, origins)),
    slices: slices.map(({ lengthMs, starvedMs, threadsMs, longestMs }, at) => {
      /** @type {Map<number, [number, number, number, number]>} */
      const charges = new Map();
      for (const { site, times } of charged[at].values()) {
        const [index, ...sums] = charges.get(indexOf(site)) ?? [indexOf(site), 0, 0, 0];
        const [cpuMs, gcMs, blockedMs] = FIELDS.map((field, each) => round(sums[each] + times[field]));
        charges.set(index, [index, cpuMs, gcMs, blockedMs]);
      }
      return {
        lengthMs: round(lengthMs),
        starvedMs: round(starvedMs),
        threadsMs: threadsMs > 0 ? round(threadsMs) : 0,
        longestMs: round(longestMs),
        charges: [...charges.values()],
      };
    }),
    events: raw.events.map((event) => {
      const { idleMs = 0, idleShare = 0 } = owed.get(event.name) ?? {};
      return { ...event, idleMs: event.replyMs * idleShare, owedIdleMs: idleMs };
    }),
    flame: foldFlame(slices, describe),
  };
}

/**
 * Socket.IO writes a message, and reads its ack, in later callbacks that do not show who sent it. That time is shared
 * out among the senders of the same slice, by how long each spent handing messages over.
 * @param {Map<number, Times>} nodes
 * @param {(node: number) => ReturnType<typeof chargeStack>} describe
 */
function chargeSlice(nodes, describe) {
  const entries = [...nodes].map(([node, times]) => ({ times, ...describe(node) }));
  const cpuOf = (/** @type {typeof entries} */ some) => some.reduce((sum, { times }) => sum + times.cpuMs, 0);
  const senders = entries.filter(({ isSending }) => isSending);
  const transport = entries.filter(({ isTransport }) => isTransport);
  const sharedPart = Math.min(1, (TRANSPORT_PER_SENDING * cpuOf(senders)) / cpuOf(transport)) || 0;

  /** @type {Map<string, { site: Site, times: Times }>} */
  const charges = new Map();
  /** @type {(site: Site, field: keyof Times, ms: number) => void} */
  const add = (site, field, ms) => {
    const charge = charges.get(keyOf(site)) ?? { site, times: { cpuMs: 0, gcMs: 0, blockedMs: 0 } };
    charge.times[field] += ms;
    charges.set(keyOf(site), charge);
  };
  for (const { site, times, isTransport } of entries) {
    for (const field of FIELDS)
      add(site, field, times[field] * (isTransport && field !== 'blockedMs' ? 1 - sharedPart : 1));
  }
  const sendingMs = cpuOf(senders);
  for (const field of sendingMs > 0 ? /** @type {const} */ (['cpuMs', 'gcMs']) : []) {
    const sharedMs = sharedPart * transport.reduce((sum, { times }) => sum + times[field], 0);
    for (const { site, times } of senders) add(site, field, (sharedMs * times.cpuMs) / sendingMs);
  }
  return charges;
}

/**
 * The largest sites keep their names, and the rest become one for each owner.
 * @param {ReturnType<typeof chargeSlice>[]} charged
 */
function chooseSites(charged) {
  /** @type {Map<string, { site: Site, ms: number }>} */
  const totals = new Map();
  for (const [key, { site, times }] of charged.flatMap((charges) => [...charges]))
    totals.set(key, { site, ms: totalOf(times) + (totals.get(key)?.ms ?? 0) });
  const ranked = [...totals.values()].sort((a, b) => b.ms - a.ms).map(({ site }) => site);
  const otherOwners = [...new Set(ranked.slice(MOST_SITES).map(({ owner }) => owner))];
  /** @type {Site[]} */
  const sites = [
    ...ranked.slice(0, MOST_SITES),
    ...otherOwners.map((owner) => ({ name: '(other)', file: null, line: null, owner })),
  ];
  const indexes = new Map(sites.map((site, index) => [keyOf(site), index]));
  return {
    sites,
    indexOf: (/** @type {Site} */ site) =>
      indexes.get(keyOf(site)) ?? MOST_SITES + otherOwners.indexOf(site.owner),
  };
}

/**
 * The call tree in drawing order: each frame is followed by those that it called.
 * @param {import('./time.js').WeighedSlice[]} slices
 * @param {(node: number) => { stack: Frame[] }} describe
 */
function foldFlame(slices, describe) {
  /** @typedef {{ frame: Frame, ms: number, children: Map<string, Branch> }} Branch */
  /** @type {Frame} */
  const collector = {
    name: '(garbage collector)',
    file: null,
    line: null,
    kind: 'native',
    within: '',
    source: () => [],
  };
  /** @type {Branch} */
  const root = { frame: collector, ms: 0, children: new Map() };
  /** @type {(stack: Frame[], ms: number) => void} */
  const add = (stack, ms) => {
    let branch = root;
    root.ms += ms;
    const shown = stack.filter((frame, at) => at === 0 || !isPlumbing(frame));
    for (const frame of shown.reverse().slice(0, FLAME.deepest)) {
      const key = `${frame.name} ${frame.file}:${frame.line}`;
      const child = branch.children.get(key) ?? { frame, ms: 0, children: new Map() };
      branch.children.set(key, child);
      child.ms += ms;
      branch = child;
    }
  };
  /** @type {Map<number, number>} */
  const byNode = new Map();
  for (const [node, { cpuMs, gcMs, blockedMs }] of slices.flatMap(({ nodes }) => [...nodes])) {
    byNode.set(node, cpuMs + blockedMs + (byNode.get(node) ?? 0));
    add([collector], gcMs);
  }
  const outside = [{ ...collector, name: '(outside JavaScript)' }];
  for (const [node, ms] of byNode) add(node === NO_NODE ? outside : describe(node).stack, ms);

  /** @type {(branch: Branch, depth: number) => (import('./owners.js').Place & { depth: number, kind: string, ms: number })[]} */
  const flatten = ({ children }, depth) =>
    [...children.values()]
      .filter(({ ms }) => ms > root.ms * FLAME.smallestShare)
      .sort((a, b) => b.ms - a.ms)
      .flatMap((child) => {
        const { name, file, line, kind } = child.frame;
        return [{ depth, name, file, line, kind, ms: round(child.ms) }, ...flatten(child, depth + 1)];
      });
  return flatten(root, 0);
}

/**
 * Functions by their own weight, without that of what they call.
 * @param {[Frame, number][]} weights
 */
function rank(weights) {
  /** @type {Map<string, number>} */
  const totals = new Map();
  let sum = 0;
  for (const [{ name, file, line }, weight] of weights) {
    const label = file ? `${name} ${file}:${line}` : name;
    totals.set(label, (totals.get(label) ?? 0) + weight);
    sum += weight;
  }
  const top = [...totals].filter(([, weight]) => weight > 0).sort((a, b) => b[1] - a[1]);
  return top.slice(0, TOP_FUNCTIONS).map(([name, weight]) => ({ name, share: weight / sum }));
}
