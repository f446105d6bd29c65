/** How the server came to run each function: the event, and the user's own lines that led there. */
import { calleeOf, enclosing, isUsers, keyOf, pathOf, placeKey } from './owners.js';
import { lineOfCall } from './source-text.js';

/** @typedef {import('./owners.js').Frame} Frame */
/** @typedef {import('./owners.js').Site} Site */
/** @typedef {import('./fan-out.js').Charged & { origins: Map<number, number> }} Traced `origins` has each one's samples */

const MOST_CALLERS = 4;

/**
 * @template T
 * @param {[T, number][]} votes
 * @returns {T | undefined}
 */
function elect(votes) {
  /** @type {Map<T, number>} */
  const totals = new Map();
  for (const [choice, weight] of votes) totals.set(choice, (totals.get(choice) ?? 0) + weight);
  return [...totals].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** @type {(stack: Frame[], at: number) => string} */
const callKey = (stack, at) => `${placeKey(stack[at])} ${placeKey(calleeOf(stack, at) ?? stack[at])}`;

/**
 * @param {Traced[]} nodes
 * @param {(Omit<import('../../../server/agent/origins.js').Origin, 'stack'> & { stack: Frame[] })[]} origins
 * @returns {(site: Site) => Omit<import('../../public.js').ChargedFunction, 'share'>} for the way in
 *   which most of the site's time was reached
 */
export function createTracer(nodes, origins) {
  const callLines = new Map(
    origins.flatMap(({ stack }) => stack.map(({ atLine }, at) => [callKey(stack, at), atLine])),
  );
  /** @type {(origin: number | null | undefined) => Frame[]} */
  const stackBefore = (origin) =>
    typeof origin === 'number' ? [...origins[origin].stack, ...stackBefore(origins[origin].parent)] : [];

  /** @type {(stack: Frame[], at: number) => number | undefined} the line that a frame was running */
  function lineOf(stack, at) {
    const { atLine, line, source } = stack[at];
    const callee = calleeOf(stack, at);
    const known = atLine ?? callLines.get(callKey(stack, at));
    return known ?? (line && callee ? lineOfCall(source(), line, callee.name) : undefined);
  }

  /** @param {Traced[]} own the nodes of one of the user's functions */
  function findLibraryCall(own) {
    const calls = own.map(({ stack, hits }) => {
      const at = stack.findIndex(isUsers);
      const callee = calleeOf(stack, at);
      return { stack, at, hits, name: callee && callee.kind !== 'agent' ? callee.name : null };
    });
    const name = elect(calls.map((call) => [call.name, call.hits]));
    const call = calls.find((each) => each.name === name);
    const line = name && call && lineOf(call.stack, call.at);
    return line ? { name, line } : null;
  }

  return ({ from, ...site }) => {
    const key = keyOf({ from, ...site });
    // The sockets' own callbacks serve every event at once.
    const own = site.file || from ? nodes.filter((node) => keyOf(node.site) === key) : [];
    const votes = own.flatMap((node) =>
      [...node.origins].map(([origin, weight]) => ({ node, origin, weight })),
    );
    const unclaimed =
      own.reduce((sum, { hits }) => sum + hits, 0) - votes.reduce((sum, { weight }) => sum + weight, 0);
    /** @type {[string | null, number][]} */
    const claims = votes.map(({ origin, weight }) => [origins[origin].event, weight]);
    const event = elect([...claims, [null, unclaimed]]) ?? null;

    const ofEvent = votes.filter(({ origin }) => origins[origin].event === event);
    const ways = event === null ? own.map((node) => ({ node, weight: node.hits })) : ofEvent;
    const path = elect(ways.map(({ node, weight }) => [pathOf(node.stack), weight]));
    const isOnPath = (/** @type {{ node: Traced }} */ { node }) => pathOf(node.stack) === path;
    const traced = ofEvent.filter((vote) => isOnPath(vote) && stackBefore(vote.origin).some(isUsers));
    const stack = [
      ...(elect(ways.filter(isOnPath).map(({ node }) => [node, node.hits]))?.stack ?? []),
      ...stackBefore(elect(traced.map(({ origin, weight }) => [origin, weight]))),
    ];

    /** @param {string} name */
    const named = (name) => (name === '(anonymous)' && event !== null ? `'${event}' handler` : name);
    const seen = new Set([placeKey(site)]);
    const callers = stack.flatMap((frame, at) => {
      const holder = isUsers(frame) && enclosing(stack, at);
      if (!holder || seen.has(placeKey(holder))) return [];
      seen.add(placeKey(holder));
      return [{ name: named(holder.name), file: frame.file, line: lineOf(stack, at) ?? frame.line }];
    });
    const facts =
      site.owner === 'own' ? { name: named(site.name), call: findLibraryCall(own) } : { call: null };
    return { ...site, ...facts, event, callers: callers.slice(0, MOST_CALLERS) };
  };
}
