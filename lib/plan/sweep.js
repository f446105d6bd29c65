/** From lists of values to variants, and from variants to the order of trials. */
import { UsageError } from '../base/errors.js';

/** @typedef {import('../public.js').Params} Params */

const MAX_VARIANTS = 1000;

/**
 * Every combination, with the first value of each list first.
 * @param {Record<string, unknown[]>} lists
 * @returns {Record<string, any>[]}
 */
export function combine(lists) {
  const distinct = Object.entries(lists).map(
    ([key, list]) =>
      /** @type {const} */ ([key, [...new Map(list.map((value) => [String(value), value])).values()]]),
  );
  const count = distinct.reduce((product, [, list]) => product * list.length, 1);
  if (count > MAX_VARIANTS) {
    throw new UsageError(
      `The lists make ${count} combinations, and the limit is ${MAX_VARIANTS}; shorten them`,
    );
  }
  return distinct.reduce(
    (variants, [key, list]) =>
      variants.flatMap((variant) => list.map((value) => ({ ...variant, [key]: value }))),
    [{}],
  );
}

/**
 * Rounds of every variant, each starting one further along, so that drift in the machine hits all alike.
 * @param {Params[]} variants
 * @param {number} repeat
 */
export function interleave(variants, repeat) {
  return Array.from({ length: repeat }, (_, round) =>
    variants.map((_, step) => variants[(round + step) % variants.length]),
  ).flat();
}
