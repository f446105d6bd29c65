/** One stored trial, summed up. */
import { diagnoseTrial } from '../judge/diagnosis.js';
import { analyseErrors } from './errors.js';
import { analyseGrowth } from './growth.js';
import { analyseMessages, deliveryRates } from './messages.js';
import { byShard, generatorSamples, summariseResources } from './resources.js';
import { analyseRetention } from './retention.js';
import { hardestPeriod, mergeSlices, summariseStages } from './stages.js';
import { rangeOf } from './statistics.js';
import { strainOf } from './utilisation.js';
import { latenciesIn, mergeTicks } from './timeline.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {ReturnType<typeof analyseTrial>} TrialAnalysis */

const TESTER_LIMITS = ['EMFILE', 'ENFILE', 'EADDRNOTAVAIL', 'EADDRINUSE'];

/**
 * @param {StoredTrial} stored
 * @param {import('../../record/stored-run.js').StoredRun['header']} header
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

  const merged = mergeTicks(stored, phases.act ?? 0, endMs);
  const { timers, joinTimers, counters, bookkeeping, steps } = merged;
  const growth = analyseGrowth(stored, samples);
  const generator = generatorSamples(ticks);
  const slowestMs = (/** @type {boolean} */ ofJoins) =>
    Math.max(
      0,
      ...[...timers].flatMap(([name, timer]) =>
        joinTimers.has(name) === ofJoins ? timer.percentile(95) : [],
      ),
    );
  const sliced = mergeSlices(stored);
  const actMs = phases.act ?? Infinity;
  const [hardFromMs, hardToMs] =
    params.stages && sliced.slices.length > 0 ? hardestPeriod(sliced.slices) : [0, Infinity];
  const acting = strainOf(
    stored,
    actMs + hardFromMs,
    Math.min(actedMs, actMs + hardToMs),
    Math.max(slowestMs(false), params.stages ? slowestMs(true) : 0),
  );
  const strain = {
    join: params.stages ? acting : strainOf(stored, 0, joinedMs, slowestMs(true)),
    act: acting,
  };
  const { errors, outcomes } = analyseErrors(stored, header, strain);

  const joined = connections.filter(({ error }) => !error).length;
  const dropped = [...outcomes.values()].filter(({ outcome }) => outcome === 'dropped').length;
  const failed = connections.length - joined + outcomes.size - dropped;
  const finals = byShard(ticks).map((own) => own[own.length - 1]);
  const total = (/** @type {(tick: StoredTrial['ticks'][number]) => number} */ read) =>
    finals.reduce((sum, tick) => sum + read(tick), 0);
  const noted = (/** @type {string} */ name) => bookkeeping.get(name) ?? 0;
  const perSecond = (/** @type {number | undefined} */ count) =>
    count !== undefined && actSeconds > 0 ? count / actSeconds : null;
  // Room updates are counted by the protocol, which a scenario's own login goes around.
  const countsUpdates = finals.length > 0 && connections.some(({ authMs }) => authMs !== null);
  const peak = (/** @type {'heapBytes' | 'pendingAcks'} */ field) =>
    rangeOf(samples.map((sample) => sample[field]))?.max ?? null;
  // Where clients come back again and again, each visit counts, or one bad visit in a long run would condemn all.
  const errorCount = bookkeeping.has('rejoins')
    ? errors.reduce((sum, { error }) => sum + error.count, 0)
    : failed + dropped;
  const lastJoinMs = connections.reduce((latest, connection) => Math.max(latest, connection.endMs), 0);
  const pacedSeconds =
    params.messageRate && phases.acted !== undefined && params.durationMs ? params.durationMs / 1000 : null;
  const askedSends = pacedSeconds && (noted('sent') + noted('skipped')) / pacedSeconds;

  /** @type {import('../../public.js').TrialSummary} */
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
    errorRate:
      connections.length > 0 ? Math.min(1, errorCount / (connections.length + noted('rejoins'))) : null,
    rates: {
      joins: {
        asked: params.rate,
        achieved: lastJoinMs > 0 ? joined / (lastJoinMs / 1000 + (params.rate ? 1 / params.rate : 0)) : null,
      },
      messages: {
        asked: askedSends,
        achieved: perSecond(bookkeeping.get('sent')),
      },
      deliveries: deliveryRates(stored, merged, askedSends),
    },
    latencyMs: {
      roundtrip: null,
      connect: null,
      auth: null,
      ...latenciesIn(timers),
    },
    slowFromClients: growth.slowFromClients,
    roomUpdates: {
      messages: countsUpdates ? total((tick) => tick.updates) : null,
      bytes: countsUpdates ? total((tick) => tick.updateBytes) : null,
      exponent: growth.exponents.messages,
    },
    growth: growth.exponents,
    relayed:
      countsUpdates && finals.every((tick) => tick.overheard !== undefined)
        ? {
            messages: total((tick) => Number(tick.pushes) - tick.updates),
            overheard: total((tick) => Number(tick.overheard)),
          }
        : null,
    rosters: sumRosters(stored.rosters),
    messages: analyseMessages(stored, merged, sliced.unattended),
    stages: summariseStages(stored, sliced, generator),
    // The engine's counts stay visible under their names, unless the scenario has one of the same.
    counters: Object.fromEntries(
      [
        ...bookkeeping,
        ...(actSeconds > 0 ? header.scenario.counters : []).map((name) => /** @type {const} */ ([name, 0])),
        ...counters,
      ].map(([name, count]) => [name, { count, perSecond: perSecond(count) }]),
    ),
    upgrades:
      params.transport === 'upgrade' && finals.some((tick) => tick.upgrades !== undefined)
        ? {
            succeeded: total((tick) => tick.upgrades ?? 0),
            failed: total((tick) => tick.failedUpgrades ?? 0),
          }
        : null,
    throughput: params.channel
      ? {
          bytesPerSecond: perSecond(counters.get('bytes')),
          operationsPerSecond: perSecond(counters.get('operations')),
        }
      : null,
    diagnosis: null,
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
        errors.some(({ error }) => TESTER_LIMITS.includes(error.code)),
      processes: stored.shards,
    },
    errors: errors.map(({ error }) => error),
  };
  summary.diagnosis = diagnoseTrial(stored, summary);
  return {
    summary,
    stored,
    header,
    timers,
    joinTimers,
    steps,
    slices: sliced.slices,
    growth,
    strain,
    errors,
    outcomes,
    generator,
    /** The names that the scenario counted under. */
    counted: new Set(counters.keys()),
    failedJoins: connections.length - joined,
    /** How many of the wrong rosters lack only what a race took from them that the protocol's real clients repair. */
    racedRosters: stored.rosters.reduce((sum, { raced = 0 }) => sum + raced, 0),
    /** Whether sends were left out because too many were unanswered. */
    hasSkipped: bookkeeping.has('skipped'),
    sends: noted('sent'),
    hasRejoins: bookkeeping.has('rejoins'),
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
