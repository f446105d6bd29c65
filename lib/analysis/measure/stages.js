/** A trial in which clients come and go: its slices of time, and the results of each stage. */
import { clientsAt, legsOf, shapeOf } from '../../plan/stages.js';
import { countMessages } from './messages.js';
import { summariseResources } from './resources.js';
import { addTimers } from './tally.js';
import { latenciesIn } from './timeline.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../record/histogram.js').Timer} Timer */
/**
 * @typedef {object} Slice what began in about a second of the action
 * @property {number} stage
 * @property {number} fromMs
 * @property {number} toMs
 * @property {number} clients how many should have been online in the middle of it
 * @property {number} expected
 * @property {number} delivered
 * @property {number} joins
 * @property {number} errors
 * @property {number} erred the clients that had their first error of the stage
 * @property {Record<string, import('../../public.js').Latency>} latencyMs
 */

const COUNTS = /** @type {const} */ (['expected', 'delivered', 'unattended', 'joins', 'errors', 'erred']);

/**
 * @param {StoredTrial} trial
 * @returns {{ slices: Slice[], timers: Map<string, Timer>[], unattended: number }} the timers are by stage
 */
export function mergeSlices({ ticks, params }) {
  const legs = shapeOf(params);
  /** @type {Map<number, NonNullable<StoredTrial['ticks'][number]['slices']>>} */
  const groups = new Map();
  for (const part of ticks.flatMap((tick) => tick.slices ?? []))
    if (part.stage < legs.length && !groups.get(part.fromMs)?.push(part)) groups.set(part.fromMs, [part]);

  const timers = legs.map(() => new Map());
  let [surplus, unattended] = [0, 0];
  const latestFirst = [...groups.values()].sort((a, b) => b[0].fromMs - a[0].fromMs);
  const slices = latestFirst.map((parts) => {
    const { stage, fromMs, toMs } = parts[0];
    const [expected, arrived, onTheirWay, joins, errors, erred] = COUNTS.map((name) =>
      parts.reduce((sum, part) => sum + part[name], 0),
    );
    // A scenario that counts deliveries without stamps counts them as they come, which may be a slice later.
    const delivered = Math.min(expected, arrived + surplus);
    surplus += arrived - delivered;
    const excused = Math.min(onTheirWay, expected - delivered);
    unattended += excused;
    const own = new Map();
    for (const part of parts) for (const into of [own, timers[stage]]) addTimers(into, part.timers);
    const clients = clientsAt(legs, (fromMs + toMs) / 2);
    const counts = { expected: expected - excused, delivered, joins, errors, erred };
    return { stage, fromMs, toMs, clients, ...counts, latencyMs: latenciesIn(own) };
  });
  return { slices: slices.reverse(), timers, unattended };
}

/**
 * @param {StoredTrial} trial
 * @param {ReturnType<typeof mergeSlices>} merged
 * @param {import('./resources.js').Sample[]} generator
 * @returns {import('../../public.js').TrialSummary['stages']}
 */
export function summariseStages(trial, { slices, timers }, generator) {
  const { params, samples, phases } = trial;
  const originMs = phases.act ?? Infinity;
  /** @param {number} atMs into the action */
  const onlineAt = (atMs) => {
    const after = generator.findIndex((tick) => tick.atMs >= originMs + atMs);
    if (after < 0) return phases.acted === undefined ? null : (generator.at(-1)?.online ?? null);
    const [a, b] = [generator[Math.max(0, after - 1)], generator[after]];
    return Math.round(
      b.online - ((b.online - a.online) * (b.atMs - originMs - atMs)) / (b.atMs - a.atMs || 1),
    );
  };
  return (
    params.stages &&
    legsOf(params.stages).map(({ fromMs, toMs, toClients }, stage) => {
      const own = slices.filter((slice) => slice.stage === stage);
      const sum = (/** @type {'expected' | 'delivered' | 'joins' | 'erred'} */ name) =>
        own.reduce((total, slice) => total + slice[name], 0);
      const visitors = toMs > fromMs ? (fromMs > 0 ? (onlineAt(fromMs) ?? 0) : 0) + sum('joins') : 0;
      const { cpuPercent, peakRssBytes } = summariseResources(
        samples.filter(({ atMs }) => atMs >= originMs + fromMs && atMs <= originMs + toMs),
      );
      return {
        durationMs: toMs - fromMs,
        clients: toClients,
        online: onlineAt(toMs),
        errorRate: visitors > 0 ? Math.min(1, sum('erred') / visitors) : null,
        latencyMs: { roundtrip: null, ...latenciesIn(timers[stage]) },
        messages: countMessages(trial, sum('expected'), sum('delivered'), timers[stage]),
        server: { cpuPercent, peakRssBytes },
      };
    })
  );
}

/**
 * The slices around the slowest one that were at least half as slow. Who was busy then says why it was slow, where
 * a mean over the whole trial would hide a short peak.
 * @param {Slice[]} slices
 * @returns {[fromMs: number, toMs: number]} into the action
 */
export function hardestPeriod(slices) {
  const slowness = slices.map(({ latencyMs }) =>
    Math.max(0, ...Object.values(latencyMs).map(({ p95 }) => p95)),
  );
  const worstMs = Math.max(...slowness);
  let from = slowness.indexOf(worstMs);
  let to = from;
  while (slowness[from - 1] >= worstMs / 2) from--;
  while (slowness[to + 1] >= worstMs / 2) to++;
  return [slices[from].fromMs, Math.max(slices[to].toMs, slices[from].fromMs + worstMs)];
}
