/** Who caused the garbage collections that V8 ran between two callbacks, where no function is on the stack. */
import { NO_NODE } from './time.js';

/** @typedef {import('./time.js').WeighedSlice} WeighedSlice */

/** A millisecond of CPU time is far weaker evidence of allocation than one of an interrupting collection. */
const CPU_WEIGHT = 0.01;

/**
 * Those that collections did interrupt allocate most. Failing any, those that ran most are the likeliest.
 * @param {WeighedSlice[]} slices
 * @returns {Map<number, number>} a weight for each node
 */
export function weighAllocators(slices) {
  const weights = new Map();
  for (const [node, { cpuMs, gcMs }] of slices.flatMap(({ nodes }) => [...nodes])) {
    if (node !== NO_NODE) weights.set(node, (weights.get(node) ?? 0) + gcMs + CPU_WEIGHT * cpuMs);
  }
  return weights;
}

/**
 * @param {WeighedSlice['nodes']} nodes of one slice
 * @param {Map<number, number>} weights
 * @returns {WeighedSlice['nodes']} with those collections shared out among the functions that ran in the slice
 */
export function shareOutCollections(nodes, weights) {
  const looseMs = nodes.get(NO_NODE)?.gcMs ?? 0;
  const total = [...nodes.keys()].reduce((sum, node) => sum + (weights.get(node) ?? 0), 0);
  if (total === 0) return nodes;
  return new Map(
    [...nodes].map(([node, times]) => {
      const gcMs = node === NO_NODE ? 0 : times.gcMs + (looseMs * (weights.get(node) ?? 0)) / total;
      return [node, { ...times, gcMs }];
    }),
  );
}
