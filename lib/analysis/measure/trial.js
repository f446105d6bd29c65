/** One stored trial, summed up. Nothing here judges. */
import { measureImpaired, measureLossy, measureRestart, steadyPartOf } from './apart.js';
import { countErrors } from './errors.js';
import { measureEvents } from './events.js';
import { analyseGrowth } from './growth.js';
import { analyseMessages, deliveryRates } from './messages.js';
import { byShard, generatorSamples, summariseResources, summariseServer } from './resources.js';
import { measureRetention } from './retention.js';
import { hardestPeriod, mergeSlices, summariseStages } from './stages.js';
import { JOIN_TIMERS } from './tally.js';
import { latenciesIn, replay } from './timeline.js';
import { measurePeriod } from './utilisation.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {ReturnType<typeof measureTrial>} MeasuredTrial */
/** @typedef {MeasuredTrial['figures']} Figures */
/** @typedef {import('./tally.js').Tally} Tally */

/**
 * @param {StoredTrial} stored
 * @param {Header} header
 */
export function measureTrial(stored, header) {
  const { params, phases, connections, ticks, end } = stored;
  const lastMs = Math.max(ticks.at(-1)?.atMs ?? 0, connections.at(-1)?.endMs ?? 0);
  const endMs = phases.end ?? Math.max(lastMs, stored.samples.at(-1)?.atMs ?? 0);
  const taken = stored.samples.filter(({ atMs }) => atMs <= endMs);
  // A source that failed at either end would give too low a total, and so pass a threshold that it should not.
  const isPartial =
    end?.status === 'complete' &&
    (taken[0]?.atMs !== 0 || Number(taken.at(-1)?.atMs) < (phases.acted ?? phases.joined ?? endMs));
  const samples = isPartial ? [] : taken;

  const { tally, moments } = replay(stored, phases.act ?? 0, endMs);
  const { timers, joined, failedJoins } = tally;
  /** @type {Set<string>} */
  const joinTimers = new Set(
    JOIN_TIMERS.filter((name) => connections.some((join) => join[`${name}Ms`] !== null)),
  );
  const growth = analyseGrowth(stored, samples);
  const generator = generatorSamples(ticks);
  const sliced = mergeSlices(stored);
  const { errors, outcomes } = countErrors(stored);
  const dropped = [...outcomes.values()].filter(({ outcome }) => outcome === 'dropped').length;

  const [lossy, restart] = [measureLossy(stored), measureRestart(stored)];

  const figures = {
    status: end?.status ?? 'interrupted',
    params,
    durationMs: ticks.length > 0 ? endMs : null,
    clients: {
      ...{ asked: params.connections, joined, failed: failedJoins + outcomes.size - dropped, dropped },
      peakOnline: end?.peakOnline ?? generator.reduce((most, { online }) => Math.max(most, online), 0),
      peakInFlight: end?.peakInFlight ?? null,
    },
    errorRate: tally.errorRate,
    latencyMs: /** @type {import('../../public.js').TrialSummary['latencyMs']} */ ({
      ...{ roundtrip: null, connect: null, auth: null },
      ...latenciesIn(timers),
    }),
    slowFromClients: growth.slowFromClients,
    growth: growth.exponents,
    ...ratesOf(stored, header, tally, endMs),
    ...totalsOf(stored, growth.exponents.messages),
    events: measureEvents(stored),
    rosters: sumRosters(stored.rosters),
    messages: analyseMessages(stored, tally, sliced.unattended, lossy),
    lossy,
    impaired: measureImpaired(stored),
    restart,
    stages: summariseStages(stored, sliced, generator),
    retention: header.scenario.watchesMemory ? measureRetention(stored) : null,
    server: summariseServer(samples),
    generator: { ...summariseResources(generator), processes: stored.shards },
    errors,
  };
  return {
    ...{ figures, stored, header, timers, joinTimers, moments, growth, outcomes, generator, failedJoins },
    slices: sliced.slices,
    periods: periodsOf(stored, timers, joinTimers, sliced.slices, endMs),
    /** From when the restarted server was up until its clients were back, or given up. */
    storm: measureStorm(stored, restart, endMs),
    /** The names that the scenario counted under. */
    counted: new Set(ticks.flatMap(({ counters }) => Object.keys(counters))),
    /** How many of the wrong rosters lack only what a race took from them that the protocol's real clients repair. */
    racedRosters: stored.rosters.reduce((sum, { raced = 0 }) => sum + raced, 0),
    /** Whether sends were left out because too many were unanswered. */
    hasSkipped: tally.bookkeeping.has('skipped'),
    sends: tally.bookkeeping.get('sent') ?? 0,
    hasRejoins: tally.bookkeeping.has('rejoins'),
    /** Whether the server sent more room updates for the joins than it relayed messages. */
    isMostlyJoins:
      Number(growth.joinUpdates) > Math.max(figures.relayed?.messages ?? 0, figures.messages?.delivered ?? 0),
  };
}

/**
 * @param {StoredTrial} stored
 * @param {Tally['timers']} timers
 * @param {Set<string>} joinTimers
 * @param {import('./stages.js').Slice[]} slices
 * @param {number} endMs
 */
function periodsOf(stored, timers, joinTimers, slices, endMs) {
  const { joined = endMs, act = Infinity, acted = endMs } = stored.phases;
  const [joinsMs, restMs] = [true, false].map((ofJoins) =>
    Math.max(
      0,
      ...[...timers].flatMap(([name, timer]) =>
        joinTimers.has(name) === ofJoins && name !== 'ping' ? timer.percentile(95) : [],
      ),
    ),
  );
  if (!stored.params.stages)
    return {
      join: measurePeriod(stored, 'joining', [0, joined], joinsMs),
      act: measurePeriod(stored, 'acting', steadyPartOf(stored, endMs), restMs),
    };
  const [fromMs, toMs] = slices.length > 0 ? hardestPeriod(slices) : [0, Infinity];
  const slowest = measurePeriod(
    stored,
    'slowest',
    [act + fromMs, Math.min(acted, act + toMs)],
    Math.max(joinsMs, restMs),
  );
  return { join: slowest, act: slowest };
}

/**
 * @param {StoredTrial} stored
 * @param {import('../../public.js').Restart | null} restart
 * @param {number} endMs
 */
function measureStorm(stored, restart, endMs) {
  const { atMs, upMs } = stored.restart ?? {};
  if (!restart || !upMs) return null;
  // Until the last client has tried, most are still pausing and the server has little to do.
  const lastTryMs = Number(atMs) + Math.max(0, ...stored.returns.map((each) => each.lastTryMs));
  const toMs = restart.recoveryMs === null ? endMs : Number(atMs) + restart.recoveryMs;
  return measurePeriod(stored, 'returning', [Math.max(upMs, lastTryMs), toMs], restart.rejoinMs?.p95 ?? 0);
}

/**
 * @param {StoredTrial} stored
 * @param {Header} header
 * @param {Tally} tally
 * @param {number} endMs
 */
function ratesOf(stored, header, tally, endMs) {
  const { params, phases, connections } = stored;
  const { counters, bookkeeping, joined } = tally;
  const actSeconds = phases.act === undefined ? 0 : ((phases.acted ?? endMs) - phases.act) / 1000;
  const perSecond = (/** @type {number | undefined} */ count) =>
    count !== undefined && actSeconds > 0 ? count / actSeconds : null;
  const lastJoinMs = connections.reduce((latest, connection) => Math.max(latest, connection.endMs), 0);
  const pacedSeconds =
    params.messageRate && phases.acted !== undefined && params.durationMs
      ? stored.restart
        ? actSeconds
        : params.durationMs / 1000
      : null;
  const askedSends =
    pacedSeconds && ((bookkeeping.get('sent') ?? 0) + (bookkeeping.get('skipped') ?? 0)) / pacedSeconds;
  const declared = (actSeconds > 0 ? header.scenario.counters : []).map(
    (name) => /** @type {const} */ ([name, 0]),
  );
  return {
    rates: {
      joins: {
        asked: params.rate,
        achieved: lastJoinMs > 0 ? joined / (lastJoinMs / 1000 + (params.rate ? 1 / params.rate : 0)) : null,
      },
      messages: { asked: askedSends, achieved: perSecond(bookkeeping.get('sent')) },
      deliveries: deliveryRates(stored, tally, askedSends),
    },
    counters: Object.fromEntries(
      [...declared, ...counters].map(([name, count]) => [name, { count, perSecond: perSecond(count) }]),
    ),
    throughput: params.channel
      ? {
          bytesPerSecond: perSecond(counters.get('bytes')),
          operationsPerSecond: perSecond(counters.get('operations')),
        }
      : null,
  };
}

/**
 * What the shards keep as running totals.
 * @param {StoredTrial} stored
 * @param {number | null} exponent of the room updates
 */
function totalsOf({ ticks, connections, params }, exponent) {
  const finals = byShard(ticks).map((own) => own[own.length - 1]);
  const total = (/** @type {(tick: StoredTrial['ticks'][number]) => number | undefined} */ read) =>
    finals.reduce((sum, tick) => sum + (read(tick) ?? 0), 0);
  // Room updates are counted by the protocol, which a scenario's own login goes around.
  const countsUpdates = finals.length > 0 && connections.some(({ authMs }) => authMs !== null);
  return {
    roomUpdates: {
      messages: countsUpdates ? total((tick) => tick.updates) : null,
      bytes: countsUpdates ? total((tick) => tick.updateBytes) : null,
      exponent,
    },
    relayed:
      countsUpdates && finals.every((tick) => tick.overheard !== undefined)
        ? {
            messages: total((tick) => Number(tick.pushes) - tick.updates),
            overheard: total((tick) => tick.overheard),
          }
        : null,
    upgrades:
      params.transport === 'upgrade' && finals.some((tick) => tick.upgrades !== undefined)
        ? { succeeded: total((tick) => tick.upgrades), failed: total((tick) => tick.failedUpgrades) }
        : null,
    link: finals.some((tick) => tick.link)
      ? {
          datagrams: total((tick) => tick.link?.datagrams),
          dropped: total((tick) => tick.link?.dropped),
          simulatedStalls: total((tick) => tick.link?.simulatedStalls),
        }
      : null,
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
