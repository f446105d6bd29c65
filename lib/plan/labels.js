/** Names a variant by what sets it apart from the others. */
import { OPTIONS } from './options.js';

/** @typedef {import('../public.js').Params} Params */

const LABELS = Object.fromEntries(
  OPTIONS.toSorted((a, b) => (a.rank ?? 0) - (b.rank ?? 0)).flatMap(({ key, label }) =>
    label ? [[key, label]] : [],
  ),
);
/** In the order that decides what a sweep compares. */
export const PARAM_KEYS = /** @type {(keyof Params)[]} */ (Object.keys(LABELS));

/**
 * The params that differ. A baseline channel has no server or tweak, which does not make those swept.
 * @param {Params[]} all
 */
export function differingKeys(all) {
  const valuesOf = (/** @type {keyof Params} */ key) =>
    all
      .filter((params) => !(params.channel && params[key] === null && ['server', 'tweak'].includes(key)))
      .map((params) => String(params[key]));
  return PARAM_KEYS.filter((key) => new Set(valuesOf(key)).size > 1);
}

/**
 * @param {Params} params
 * @param {(keyof Params)[]} keys
 */
export function labelOf(params, keys) {
  const parts = keys.filter((key) => params[key] !== null).map((key) => LABELS[key](params[key]));
  return parts.join(' ') || (params.channel ?? params.tweak ?? 'your server');
}
