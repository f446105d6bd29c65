/** V8's heap snapshot as a graph. A node is its number, and an edge is its offset in the list of edges. */

/** @typedef {ReturnType<typeof readGraph>} Graph */
/** @typedef {{ url: string, lineNumber: number, columnNumber: number }} Position lines and columns count from 0 */

export const NONE = -1;

/** @param {any} snapshot as JSON.parse gives it */
export function readGraph({ snapshot: { meta }, nodes, edges, strings, locations = [] }) {
  const [nodeWidth, edgeWidth] = [meta.node_fields.length, meta.edge_fields.length];
  const [TYPE, NAME, SIZE, EDGES] = ['type', 'name', 'self_size', 'edge_count'].map((field) =>
    meta.node_fields.indexOf(field),
  );
  const count = nodes.length / nodeWidth;
  const firstEdges = new Uint32Array(count + 1);
  for (let node = 0; node < count; node++)
    firstEdges[node + 1] = firstEdges[node] + nodes[node * nodeWidth + EDGES] * edgeWidth;
  const [OBJECT, LINE, COLUMN] = ['object_index', 'line', 'column'].map((field) =>
    meta.location_fields.indexOf(field),
  );
  /** @type {Map<number, number>} */
  const located = new Map();

  /** @type {(node: number) => string} */
  const typeOf = (node) => meta.node_types[0][nodes[node * nodeWidth + TYPE]];
  /** @type {(node: number) => string} */
  const nameOf = (node) => strings[nodes[node * nodeWidth + NAME]] ?? '';
  /** @type {(edge: number) => string} */
  const kindOf = (edge) => meta.edge_types[0][edges[edge]];
  /** @type {(edge: number) => string} */
  const labelOf = (edge) =>
    kindOf(edge) === 'element' || kindOf(edge) === 'hidden'
      ? String(edges[edge + 1])
      : strings[edges[edge + 1]];
  /** @type {(edge: number) => number} */
  const targetOf = (edge) => edges[edge + 2] / nodeWidth;
  /** @param {number} node */
  const edgesOf = (node) => {
    const own = [];
    for (let edge = firstEdges[node]; edge < firstEdges[node + 1]; edge += edgeWidth) own.push(edge);
    return own;
  };
  /** @type {(node: number, label: string) => number} */
  const follow = (node, label) => {
    const edge = edgesOf(node).find((each) => labelOf(each) === label);
    return edge === undefined ? NONE : targetOf(edge);
  };
  /** @param {number} shared what the closures of one function have in common */
  const scriptOf = (shared) => {
    const script = Math.max(follow(shared, 'script'), follow(shared, 'script_or_debug_info'));
    const inner = follow(script, 'script');
    return nameOf(follow(inner === NONE ? script : inner, 'name'));
  };
  for (let at = 0; at < locations.length; at += meta.location_fields.length) {
    const node = locations[at + OBJECT] / nodeWidth;
    if (typeOf(node) === 'closure') located.set(node, at);
  }

  return {
    ...{ count, typeOf, nameOf, kindOf, labelOf, targetOf, edgesOf, follow },
    /** @type {(node: number) => number} */
    sizeOf: (node) => nodes[node * nodeWidth + SIZE],
    /** The files that the server's functions come from. */
    listScripts() {
      const functions = new Set([...located.keys()].map((closure) => follow(closure, 'shared')));
      return [...new Set([...functions].map(scriptOf))];
    },
    /**
     * @param {number} closure
     * @returns {Position | null} where its function starts, beneath the wrappers of `once` and `bind`
     */
    positionOf(closure) {
      const listener = follow(closure, 'listener');
      let node = listener === NONE ? closure : listener;
      while (follow(node, 'bound_function') !== NONE) node = follow(node, 'bound_function');
      const at = located.get(node);
      if (at === undefined) return null;
      const url = scriptOf(follow(node, 'shared'));
      return { url, lineNumber: locations[at + LINE], columnNumber: locations[at + COLUMN] };
    },
  };
}

/**
 * Gives each live node one parent: the one on its shortest path from the roots.
 * @param {Graph} graph
 * @returns {{ order: Int32Array, parents: Int32Array }} in `order`, a parent comes before its children
 */
export function spanGraph({ count, edgesOf, kindOf, labelOf, targetOf, typeOf }) {
  const order = new Int32Array(count);
  const parents = new Int32Array(count).fill(NONE);
  parents[0] = 0;
  let length = 1;
  for (let at = 0; at < length; at++) {
    const node = order[at];
    const isTable = typeOf(node) === 'array';
    for (const edge of edgesOf(node)) {
      const target = targetOf(edge);
      if (parents[target] !== NONE || kindOf(edge) === 'weak') continue;
      // A value in a WeakMap is held by its key, which has an edge to it too.
      if (isTable && labelOf(edge).includes('pair in WeakMap')) continue;
      parents[target] = node;
      order[length++] = target;
    }
  }
  return { order: order.subarray(0, length), parents };
}
