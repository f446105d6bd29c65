/** What set a piece of work off: an event, then each call that left a callback for later. A profile shows neither. */
import { callSites } from './call-sites.js';

/**
 * @typedef {object} Origin
 * @property {string | null} event
 * @property {ReturnType<typeof callSites>} stack of the call; empty for the event itself
 * @property {number | null} parent the index of what set that call off
 */

const MOST_STACKS = 1000;
const LONGEST_CHAIN = 12;
/** Reading a stack is slow, so whoever has read one rests this many times as long. */
const REST_FACTOR = 500;
/** A read that takes longer has waited for a core, or for V8 to index a script. */
const LONGEST_READ_MS = 0.2;

export function createOrigins() {
  /** @type {Origin[]} */
  const list = [];
  /** @type {Map<string, number>} */
  const indexes = new Map();
  /** @type {string[]} */
  const places = [];
  /** @type {Map<string | null, number>} */
  const restsUntil = new Map();

  /** @type {(origin: Origin, place: string) => number} */
  function add(origin, place) {
    const key = `${origin.parent} ${place}`;
    if (!indexes.has(key)) {
      indexes.set(key, list.push(origin) - 1);
      places.push(place);
    }
    return Number(indexes.get(key));
  }

  /** @param {number} parent */
  function addCall(parent) {
    const stack = callSites();
    const place = stack.map(({ atLine, atColumn }) => `${atLine}:${atColumn}`).join();
    let length = 0;
    // Work that goes on in steps comes round to the same call.
    for (let at = /** @type {number | null} */ (parent); at !== null; at = list[at].parent, length++)
      if (places[at] === place) return at;
    if (length < LONGEST_CHAIN && list.length < MOST_STACKS)
      return add({ event: list[parent].event, stack, parent }, place);
    return indexes.get(`${parent} ${place}`) ?? parent;
  }

  return {
    list,
    /** @param {string | null} event */
    ofEvent: (event) => add({ event, stack: [], parent: null }, JSON.stringify(event)),
    /** @param {string | null} event */
    isRested: (event) => performance.now() >= (restsUntil.get(event) ?? 0),
    /** @param {number} parent the origin of the code that is making the call now */
    ofCall(parent) {
      const [fromMs, origin, { event }] = [performance.now(), addCall(parent), list[parent]];
      const restsFrom = Math.max(restsUntil.get(event) ?? 0, fromMs);
      restsUntil.set(event, restsFrom + Math.min(LONGEST_READ_MS, performance.now() - fromMs) * REST_FACTOR);
      return origin;
    },
  };
}
