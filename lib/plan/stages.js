/** The shape that `--stage` gives the load: how many should be online when, and who. */
import { UsageError } from '../base/errors.js';
import { formatMs } from '../base/format.js';
import { MAX_CLIENTS, MAX_DURATION_MS, parseDuration } from './values.js';

/** @typedef {[durationMs: number, clients: number]} Stage */
/** @typedef {{ fromMs: number, toMs: number, fromClients: number, toClients: number }} Leg a stage, placed in time */
/** @typedef {{ stage: number, fromMs: number, toMs: number }} Slice a part of a stage, for which results are kept apart */

const MAX_STAGES = 100;
const MOST_SLICES = 600;
const SLICE_MS = 1000;

/**
 * @param {string} text one stage, or several with commas between them
 * @returns {Stage[]}
 */
export function parseStages(text) {
  return text.split(',').map((each) => {
    const [, duration, clients] = /^([^:]+):\s*(\d+)\s*$/.exec(each) ?? [];
    if (!(Number(clients) <= MAX_CLIENTS))
      throw new UsageError(`expected DURATION:CLIENTS, such as 30s:100, with up to ${MAX_CLIENTS} clients`);
    return [parseDuration(duration), Number(clients)];
  });
}

/**
 * @param {Stage[]} stages
 * @returns {{ connections: number, durationMs: number }} the peak, and the length of all
 */
export function measureStages(stages) {
  const legs = legsOf(stages);
  const durationMs = legs[legs.length - 1].toMs;
  const lasting = legs.filter(({ fromMs, toMs }) => toMs > fromMs);
  const connections = Math.max(0, ...lasting.flatMap((leg) => [leg.fromClients, leg.toClients]));
  if (stages.length > MAX_STAGES || durationMs > MAX_DURATION_MS)
    throw new UsageError(`--stage: the limit is ${MAX_STAGES} stages and 24 hours in all; give less`);
  if (connections === 0 || stages.some(([, clients]) => clients > connections))
    throw new UsageError(
      '--stage: the peak must last for some time and have at least one client, as in --stage=10s:100',
    );
  return { connections, durationMs };
}

/** @param {Stage[]} stages */
export const formatStages = (stages) =>
  stages.map(([ms, clients]) => `${formatMs(ms)}:${clients}`).join(', ');

/**
 * The load starts from nobody.
 * @param {Stage[]} stages
 * @returns {Leg[]}
 */
export function legsOf(stages) {
  let [toMs, toClients] = [0, 0];
  return stages.map(([durationMs, clients]) => ({
    fromMs: toMs,
    fromClients: toClients,
    toMs: (toMs += durationMs),
    toClients: (toClients = clients),
  }));
}

/**
 * @param {Leg[]} legs
 * @param {number} atMs
 */
export function clientsAt(legs, atMs) {
  const leg = legs.find(({ toMs }) => atMs < toMs);
  if (!leg) return legs[legs.length - 1].toClients;
  const share = Math.max(0, atMs - leg.fromMs) / (leg.toMs - leg.fromMs || 1);
  return leg.fromClients + share * (leg.toClients - leg.fromClients);
}

/**
 * When one client is online: whenever the line, rounded, is above its index. So the last to come is the first to go.
 * @param {Leg[]} legs
 * @param {number} index
 * @returns {[fromMs: number, toMs: number][]} the last ends at Infinity if the client stays to the end
 */
export function spansOf(legs, index) {
  const level = index + 0.5;
  /** @type {[number, number][]} */
  const spans = [];
  for (const { fromMs, toMs, fromClients, toClients } of legs) {
    if (fromClients > level === toClients > level) continue;
    const atMs = fromMs + ((toMs - fromMs) * (level - fromClients)) / (toClients - fromClients);
    if (toClients > level) spans.push([atMs, Infinity]);
    else spans[spans.length - 1][1] = atMs;
  }
  return spans;
}

/**
 * Cuts each stage into equal parts of about a second, or longer in a long run. A stage that takes no time has none.
 * @param {Leg[]} legs
 * @returns {Slice[]}
 */
export function slicesOf(legs) {
  const sliceMs = Math.max(SLICE_MS, legs[legs.length - 1].toMs / MOST_SLICES);
  return legs.flatMap(({ fromMs, toMs }, stage) => {
    const count = toMs > fromMs ? Math.max(1, Math.round((toMs - fromMs) / sliceMs)) : 0;
    const edge = (/** @type {number} */ part) => fromMs + ((toMs - fromMs) * part) / count;
    return Array.from({ length: count }, (_, part) => ({ stage, fromMs: edge(part), toMs: edge(part + 1) }));
  });
}

/**
 * The longest time for which the number online stays the same. Only there is growth in memory not the load's doing.
 * @param {Leg[]} legs
 * @returns {Leg | undefined}
 */
export function plateauOf(legs) {
  return legs
    .filter(({ fromClients, toClients }) => fromClients === toClients && toClients > 0)
    .sort((a, b) => b.toMs - b.fromMs - (a.toMs - a.fromMs))[0];
}

/**
 * Without `--stage`, everyone is there from the start of the action to its end.
 * @param {import('../public.js').Params} params
 */
export function shapeOf({ stages, connections, durationMs }) {
  return legsOf(
    stages ?? [
      [0, connections],
      [durationMs ?? 0, connections],
    ],
  );
}
