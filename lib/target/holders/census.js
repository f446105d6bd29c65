/** The listeners, timers and collections in a heap, and the memory beneath those that have grown since an earlier one. */
import { NONE, spanGraph } from './graph.js';

/** @typedef {import('./graph.js').Graph} Graph */
/**
 * @typedef {object} Holder all the listeners or timers that run one function, or all the collections of one name
 * @property {import('../../public.js').Holder['kind']} kind
 * @property {string} name
 * @property {string | null} event
 * @property {import('./graph.js').Position | null} position of a listener's or a timer's function
 * @property {number} entries
 * @property {number} bytes
 */
/** @typedef {{ entries: Map<string, number>, bytes: number }} Baseline */

/** @type {Record<string, Holder['kind']>} by their constructors */
const KINDS = { Map: 'map', Set: 'set', Array: 'array', Object: 'object' };
/** An object with fewer properties is a record, and no dictionary. */
const FEWEST_PROPERTIES = 16;
const FEWEST_NEW_ENTRIES = 5;
const IDENTIFIER = /^#?[A-Za-z_$][\w$]{0,60}$/;
/** What a server gains by warming up. */
const COMPILED = ['code', 'object shape'];

/**
 * @param {Graph} graph
 * @param {Baseline | null} before
 * @returns {Baseline & { grown: Holder[] }} in `grown`, entries and bytes are those that came since `before`
 */
export function takeCensus(graph, before) {
  const { order, parents } = spanGraph(graph);
  const { holders, members } = findHolders(graph, order, parents);
  /** @type {Map<Holder, number>} */
  const growths = new Map();
  for (const [key, holder] of before ? holders : []) {
    const growth = holder.entries - (before?.entries.get(key) ?? 0);
    if (growth >= FEWEST_NEW_ENTRIES) growths.set(holder, growth);
  }

  // A leaked socket has listeners and arrays of its own, so memory goes to the outermost holder that has grown.
  /** @type {(Holder | undefined)[]} */
  const charged = new Array(graph.count);
  let bytes = 0;
  for (const node of order) {
    const own = members.get(node);
    // Timers are linked to each other, which makes none of them the holder of the next.
    const outer =
      own?.kind === 'timer' && members.get(parents[node])?.kind === 'timer'
        ? undefined
        : charged[parents[node]];
    const holder = (charged[node] = outer ?? (own && growths.has(own) ? own : undefined));
    const size = COMPILED.includes(graph.typeOf(node)) ? 0 : graph.sizeOf(node);
    bytes += size;
    if (holder) holder.bytes += size;
  }
  return {
    entries: new Map([...holders].map(([key, { entries }]) => [key, entries])),
    bytes,
    grown: [...growths]
      .filter(([holder]) => holder.bytes > 0)
      .map(([holder, entries]) => ({
        ...holder,
        entries,
        bytes: Math.round((holder.bytes * entries) / holder.entries),
      })),
  };
}

/**
 * @param {Graph} graph
 * @param {Int32Array} order
 * @param {Int32Array} parents
 */
function findHolders(graph, order, parents) {
  const { typeOf, nameOf, kindOf, labelOf, targetOf, edgesOf, follow, positionOf } = graph;
  const names = nameObjects(graph, order);
  /** @type {Map<string, Holder>} by keys that are the same in another snapshot */
  const holders = new Map();
  /** @type {Map<number, Holder>} */
  const members = new Map();
  /** @type {Set<number>} an emitter's own objects and arrays */
  const plumbing = new Set();
  /** @type {(node: number, entries: number, key: string, about: Omit<Holder, 'entries' | 'bytes'>) => void} */
  const enter = (node, entries, key, about) => {
    const holder = holders.get(key) ?? { ...about, entries: 0, bytes: 0 };
    // One function may listen to an event for each client.
    if (holder.event !== about.event) holder.event = null;
    holder.entries += entries;
    holders.set(key, holder);
    members.set(node, holder);
  };
  /** @type {(node: number, closure: number, about: Pick<Holder, 'kind' | 'name' | 'event'>) => void} */
  const enterCallback = (node, closure, about) => {
    const position = typeOf(closure) === 'closure' && positionOf(closure);
    if (position) enter(node, 1, JSON.stringify([about.kind, position]), { ...about, position });
  };

  for (const node of order) {
    if (typeOf(node) !== 'object' || plumbing.has(node)) continue;
    const events = follow(node, '_events');
    for (const edge of edgesOf(events).filter((each) => isEntry(graph, each))) {
      const value = targetOf(edge);
      plumbing.add(events).add(value);
      const closures =
        typeOf(value) === 'closure'
          ? [value]
          : edgesOf(value)
              .filter((each) => kindOf(each) === 'element')
              .map(targetOf);
      const name = names.get(node)?.name ?? nameOf(node);
      for (const closure of closures)
        enterCallback(closure, closure, { kind: 'listener', name, event: labelOf(edge) });
    }
    if (nameOf(node) === 'Timeout') {
      // An interval repeats after a number, and a small number has no node.
      const repeat = follow(node, '_repeat');
      const name = repeat === NONE || typeOf(repeat) === 'number' ? 'setInterval' : 'setTimeout';
      enterCallback(node, follow(node, '_onTimeout'), { kind: 'timer', name, event: null });
    }
    const { kind, entries } = measureCollection(graph, node) ?? {};
    if (!kind || !entries) continue;
    const named = names.get(node);
    // One that is a value in another collection counts with that one.
    const outer = members.get(parents[node]) ?? members.get(parents[parents[node]]);
    if (named)
      enter(node, entries, `${kind} ${named.owner}.${named.name}`, {
        kind,
        name: named.name,
        event: null,
        position: null,
      });
    else if (outer && !outer.position) {
      outer.entries += entries;
      members.set(node, outer);
    }
  }
  return { holders, members };
}

/** @type {(graph: Graph, edge: number) => boolean} */
const isEntry = ({ kindOf, labelOf }, edge) =>
  kindOf(edge) === 'element' || (kindOf(edge) === 'property' && labelOf(edge) !== '__proto__');

/**
 * @param {Graph} graph
 * @param {number} node
 * @returns {{ kind: Holder['kind'], entries: number } | null}
 */
function measureCollection(graph, node) {
  const { nameOf, labelOf, edgesOf, follow } = graph;
  const table = follow(node, 'table');
  const isHashed = nameOf(table).includes('Ordered') || graph.typeOf(table) === 'array';
  // A class that extends Map has a name of its own.
  const kind = Object.hasOwn(KINDS, nameOf(node))
    ? KINDS[nameOf(node)]
    : isHashed && !/^Weak/.test(nameOf(node))
      ? 'map'
      : null;
  if (kind === 'map' || kind === 'set') {
    // A key and its value lie side by side, and a number that has no edge lies between one entry and the next.
    const slots = edgesOf(table)
      .map((edge) => Number(labelOf(edge)))
      .filter(Number.isInteger);
    return { kind, entries: slots.filter((slot, at) => slot !== slots[at - 1] + 1).length };
  }
  const entries = kind ? edgesOf(node).filter((edge) => isEntry(graph, edge)).length : 0;
  return kind === 'array' || (kind && entries >= FEWEST_PROPERTIES) ? { kind, entries } : null;
}

/**
 * The name by which the code knows each object: that of a variable, or else of a property.
 * @param {Graph} graph
 * @param {Int32Array} order
 */
function nameObjects(graph, order) {
  const { typeOf, nameOf, kindOf, labelOf, targetOf, edgesOf, follow } = graph;
  /** @type {Map<number, { name: string, owner: string }>} */
  const names = new Map();
  /** @type {(node: number, name: string, owner: string) => void} */
  const give = (node, name, owner) => {
    const isBetter = !names.has(node) || (!owner && names.get(node)?.owner);
    if (
      typeOf(node) === 'object' &&
      isBetter &&
      IDENTIFIER.test(name) &&
      !['this', '__proto__'].includes(name)
    )
      names.set(node, { name, owner });
  };
  for (const node of order) {
    const edges = edgesOf(node);
    // The keys of a dictionary are data, and may be secrets.
    const isDictionary = nameOf(node) === 'Object' && measureCollection(graph, node);
    let last = NONE;
    for (const edge of edges) {
      const target = targetOf(edge);
      if (kindOf(edge) === 'context') give(target, labelOf(edge), '');
      else if (kindOf(edge) === 'property' && !isDictionary) give(target, labelOf(edge), nameOf(node) || '?');
      // What an ES module exports is in a table of names and cells.
      else if (nameOf(target) === 'system / Cell' && typeOf(last) === 'string')
        give(follow(target, 'value'), nameOf(last), '');
      last = target;
    }
  }
  return names;
}
