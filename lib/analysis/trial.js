/** One stored trial, summed up. */
import { analyseErrors } from './errors.js';
import { analyseGrowth } from './growth.js';
import { FULL_CORE, byShard, generatorSamples, strainOf, summariseResources } from './resources.js';
import { analyseRetention } from './retention.js';
import { rangeOf } from './statistics.js';
import { mergeTicks } from './timeline.js';

/** @typedef {import('../record/reader.js').StoredTrial} StoredTrial */
/** @typedef {ReturnType<typeof analyseTrial>} TrialAnalysis */

const TESTER_LIMITS = ['EMFILE', 'ENFILE', 'EADDRNOTAVAIL', 'EADDRINUSE'];

/**
 * @param {StoredTrial} stored
 * @param {import('../record/schema.js').Entry<'run'>} header
 * @param {string} variant its label
 */
export function analyseTrial(stored, header, variant) {
  const { params, phases, connections, ticks, end } = stored;
  const lastMs = Math.max(ticks.at(-1)?.atMs ?? 0, connections.at(-1)?.endMs ?? 0);
  const endMs = phases.end ?? Math.max(lastMs, stored.samples.at(-1)?.atMs ?? 0);
  const joinedMs = phases.joined ?? endMs;
  const actedMs = phases.acted ?? endMs;
  const actSeconds = phases.act === undefined ? 0 : (actedMs - phases.act) / 1000;
  const taken = stored.samples.filter(({ atMs }) => atMs <= endMs);
  // A source that failed at either end would give too low a total, and so pass a threshold that it should not.
  const isPartial =
    end?.status === 'complete' &&
    (taken[0]?.atMs !== 0 || Number(taken.at(-1)?.atMs) < (phases.acted ?? joinedMs));
  const samples = isPartial ? [] : taken;

  const { timers, counters, steps } = mergeTicks(stored, phases.act ?? 0, endMs);
  const growth = analyseGrowth(stored, samples);
  const generator = generatorSamples(ticks);
  const strain = {
    join: strainOf(stored, 0, joinedMs),
    act: strainOf(stored, phases.act ?? Infinity, actedMs),
  };

  const isTesterBehind = Object.values(strain).some(
    (each) => each.isGeneratorLimited && Number(each.serverCores) < FULL_CORE,
  );
  const { errors, fates } = analyseErrors(stored, isTesterBehind);

  const joined = connections.filter(({ error }) => !error).length;
  const dropped = [...fates.values()].filter(({ outcome }) => outcome === 'dropped').length;
  const failed = connections.length - joined + fates.size - dropped;
  const finals = byShard(ticks).map((own) => own[own.length - 1]);
  const total = (/** @type {(tick: StoredTrial['ticks'][number]) => number} */ read) =>
    finals.reduce((sum, tick) => sum + read(tick), 0);
  const count = (/** @type {string} */ name) => counters.get(name) ?? 0;
  const perSecond = (/** @type {string} */ name) =>
    counters.has(name) && actSeconds > 0 ? count(name) / actSeconds : null;
  const isEasyrtc = finals.length > 0 && connections.some(({ authMs }) => authMs !== null);
  const peak = (/** @type {'heapBytes' | 'pendingAcks'} */ field) =>
    rangeOf(samples.map((sample) => sample[field]))?.max ?? null;
  // Where clients come back again and again, each visit counts, or one bad visit in a long run would condemn all.
  const mishaps = counters.has('rejoins')
    ? errors.reduce((sum, error) => sum + error.count, 0)
    : failed + dropped;
  const lastJoinMs = connections.reduce((latest, connection) => Math.max(latest, connection.endMs), 0);
  const pacedSeconds =
    params.messageRate && phases.acted !== undefined && params.durationMs ? params.durationMs / 1000 : null;

  /** @type {import('../public.js').TrialSummary} */
  const summary = {
    trial: stored.trial,
    variant,
    status: end?.status ?? 'interrupted',
    failure: end?.failure?.message ?? null,
    params,
    target: stored.target,
    durationMs: ticks.length > 0 ? endMs : null,
    clients: {
      ...{ asked: params.connections, joined, failed, dropped },
      peakOnline: end?.peakOnline ?? generator.reduce((most, { online }) => Math.max(most, online), 0),
      peakInFlight: end?.peakInFlight ?? null,
    },
    errorRate: connections.length > 0 ? Math.min(1, mishaps / (connections.length + count('rejoins'))) : null,
    rates: {
      joins: {
        asked: params.rate,
        achieved: lastJoinMs > 0 ? joined / (lastJoinMs / 1000 + (params.rate ? 1 / params.rate : 0)) : null,
      },
      messages: {
        asked: pacedSeconds && (count('sent') + count('skipped')) / pacedSeconds,
        achieved: perSecond('sent'),
      },
    },
    latencyMs: {
      roundtrip: null,
      connect: null,
      auth: null,
      ...Object.fromEntries([...timers].map(([name, timer]) => [name, latencyOf(timer)])),
    },
    slowFromClients: growth.slowFromClients,
    roomUpdates: {
      messages: isEasyrtc ? total((tick) => tick.updates) : null,
      bytes: isEasyrtc ? total((tick) => tick.updateBytes) : null,
      exponent: growth.exponents.messages,
    },
    growth: growth.exponents,
    rosters: sumRosters(stored.rosters),
    messages:
      count('expected') > 0
        ? {
            ...{
              expected: count('expected'),
              delivered: count('delivered'),
              duplicated: count('duplicated'),
              reordered: count('reordered'),
            },
            lossRate: Math.max(0, count('expected') - count('delivered')) / count('expected'),
          }
        : null,
    counters: Object.fromEntries(
      [...new Set([...(actSeconds > 0 ? header.scenario.counters : []), ...counters.keys()])].map((name) => [
        name,
        { count: count(name), perSecond: actSeconds > 0 ? count(name) / actSeconds : null },
      ]),
    ),
    throughput: params.channel
      ? { bytesPerSecond: perSecond('bytes'), operationsPerSecond: perSecond('operations') }
      : null,
    retention: header.scenario.watchesMemory ? analyseRetention(stored) : null,
    link: finals.some((tick) => tick.link)
      ? {
          datagrams: total((tick) => tick.link?.datagrams ?? 0),
          dropped: total((tick) => tick.link?.dropped ?? 0),
          simulatedStalls: total((tick) => tick.link?.simulatedStalls ?? 0),
        }
      : null,
    server: {
      ...summariseResources(samples),
      peakHeapBytes: peak('heapBytes'),
      peakPendingAcks: peak('pendingAcks'),
    },
    generator: {
      ...summariseResources(generator),
      limited:
        strain.join.isGeneratorLimited ||
        strain.act.isGeneratorLimited ||
        errors.some(({ code }) => TESTER_LIMITS.includes(code)),
      processes: stored.shards,
    },
    errors,
  };
  return { summary, stored, timers, steps, growth, strain, fates, generator };
}

/**
 * @param {import('../record/histogram.js').Timer} timer
 * @returns {import('../public.js').Latency}
 */
function latencyOf(timer) {
  const [p50, p95, p99] = [50, 95, 99].map((percent) => timer.percentile(percent));
  return {
    count: timer.count,
    min: timer.minMs,
    mean: timer.sumMs / timer.count,
    p50,
    p95,
    p99,
    max: timer.maxMs,
  };
}

/** @param {StoredTrial['rosters']} shards */
function sumRosters(shards) {
  const sum = { checked: 0, wrong: 0, largestRoom: 0 };
  for (const { checked, wrong, largestRoom } of shards) {
    sum.checked += checked;
    sum.wrong += wrong;
    sum.largestRoom = Math.max(sum.largestRoom, largestRoom);
  }
  return sum.checked > 0 ? sum : null;
}
