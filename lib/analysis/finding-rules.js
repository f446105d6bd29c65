/** What one trial's data shows, in plain words. Each rule gives a sentence or nothing. */
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../base/format.js';
import { QUADRATIC } from './comparison.js';
import { SLOW_ROUNDTRIP_MS } from './growth.js';
import { explain } from './hints.js';
import { FULL_CORE } from './resources.js';

/** @typedef {import('./trial.js').TrialAnalysis} TrialAnalysis */
/** @typedef {(trial: TrialAnalysis, areTweaksCompared?: boolean) => string | false | null | undefined} Rule */

const BEHIND = 0.9;
const SIDES = {
  server: "the server's side",
  tester: "the tester's side",
  network: 'the network',
  setup: 'the set-up',
};

/** @type {Rule[]} said of every variant, from the first trial that shows it */
export const PROBLEMS = [
  ({ stored }) => stored.end?.failure && `${stored.end.failure.message} ${explain(stored.end.failure).hint}`,

  ({ summary: { clients, errors, errorRate }, stored }) => {
    const worst = errors.find(
      ({ stage, code }) => stage !== stored.end?.failure?.stage || code !== stored.end?.failure?.code,
    );
    if (!worst || !errorRate || stored.end?.failure?.code === 'SERVER_DIED') return null;
    const side = SIDES[/** @type {keyof SIDES} */ (worst.side)];
    const fates = [
      clients.failed && `${formatNumber(clients.failed)} failed`,
      clients.dropped && `${formatNumber(clients.dropped)} dropped`,
    ];
    return `Of ${formatCount(clients.asked, 'client')}, ${fates.filter(Boolean).join(' and ')}, most often with ${worst.code} at the ${worst.stage} stage, on ${side}. ${worst.hint}`;
  },

  ({ summary, strain }) => {
    const period = [strain.act, strain.join].find((each) => each.isGeneratorLimited);
    if (!period) return null;
    const server =
      period.serverCores === null
        ? ''
        : ` The server used ${formatShare(period.serverCores)} of a core meanwhile${period.serverCores >= FULL_CORE ? ', so it was at its limit too' : ''}.`;
    const how = `busy ${formatShare(period.busyShare)} and blocked ${formatShare(period.blockedShare)} of the time`;
    const { processes } = summary.generator;
    const remedy =
      summary.params.connections > processes
        ? ` Use more than ${formatCount(processes, 'worker')} (--workers), or another machine.`
        : '';
    return `The generator gave out: its event loop was ${how}, so times and rates reflect the tester.${server}${remedy}`;
  },

  ({ summary: { rates, counters, latencyMs }, strain: { act } }) => {
    const { asked, achieved } = rates.messages;
    const isBehind = asked && achieved !== null && (achieved < BEHIND * asked || counters.skipped);
    const isLate = ['delivery', 'echo', 'call'].some(
      (name) => Number(latencyMs[name]?.p95) > SLOW_ROUNDTRIP_MS,
    );
    const pace = isBehind
      ? `${formatNumber(achieved)} of the ${formatNumber(asked)} sends asked each second went through`
      : '';
    if (act.isGeneratorLimited || Number(act.serverCores) < FULL_CORE)
      return (isBehind && counters.skipped && `Only ${pace}.`) || null;
    return (
      (isBehind || isLate) &&
      `The server gave out: it used ${formatShare(act.serverCores)} of a core while the generator was busy ${formatShare(act.busyShare)} of the time${pace && `, and ${pace}`}.`
    );
  },

  ({ summary: { rosters } }) =>
    rosters &&
    rosters.wrong > 0 &&
    `${formatNumber(rosters.wrong)} of ${formatCount(rosters.checked, 'checked roster')} ended up wrong: clients do not know who is in their room.`,

  ({ summary, growth }) =>
    summary.clients.joined > 1 &&
    summary.roomUpdates.messages === 0 &&
    growth.neededUpdates === 0 &&
    !summary.params.roomSize &&
    summary.status === 'complete' &&
    !summary.rosters &&
    'The server put the clients in no room, so there was no fan-out to measure. Name one with --room.',
];

/** @type {Rule[]} said of every variant while there are few, from its typical trial */
export const OUTCOMES = [
  ({ summary: { messages, latencyMs } }) => {
    if (!messages?.expected) return null;
    const { expected, delivered, lossRate, duplicated, reordered } = messages;
    const timing = latencyMs.delivery
      ? `, in a median of ${formatMs(latencyMs.delivery.p50)} (p95 ${formatMs(latencyMs.delivery.p95)})`
      : '';
    const faults = [
      lossRate && `${formatShare(lossRate)} were lost`,
      duplicated && `${formatNumber(duplicated)} came twice`,
      reordered && `${formatNumber(reordered)} came out of order`,
    ].filter(Boolean);
    return `${formatNumber(delivered)} of ${formatNumber(expected)} expected deliveries arrived${timing}${faults.length > 0 ? `; ${faults.join(', ')}` : ''}.`;
  },

  ({
    summary: {
      latencyMs: { call },
      counters,
    },
  }) =>
    call &&
    `${formatCount(call.count, 'call')} set up, ${formatNumber(counters.calls?.perSecond)} a second, in a median of ${formatMs(call.p50)} (p95 ${formatMs(call.p95)}).`,

  ({
    summary: {
      latencyMs: { stall, rejoin, recovery },
      server,
    },
  }) => {
    if (!stall || !rejoin) return null;
    const blocked = server.loopDelayMs
      ? ` (its event loop stood still for up to ${formatMs(server.loopDelayMs.max)})`
      : '';
    const rosters =
      recovery?.count === rejoin.count
        ? `every roster was right again after ${formatMs(recovery.max)}`
        : 'some rosters never came right';
    return `After the mass drop the server let nobody in for ${formatMs(stall.min)}${blocked}. All were back after ${formatMs(rejoin.max)}, and ${rosters}.`;
  },

  ({ summary: { retention } }) => {
    if (!retention?.basis) return null;
    const { bytesPerVisit, suspected, visits, basis, beforeBytes, peakBytes, afterBytes } = retention;
    const levels = `Its ${basis} was ${formatBytes(beforeBytes)} before, ${formatBytes(peakBytes)} at the peak and ${formatBytes(afterBytes)} after all had left.`;
    if (suspected === null)
      return `${formatCount(visits, 'visit')} are too few to judge a leak; raise --duration. ${levels}`;
    const verdict = suspected
      ? 'The server seems to leak: it grew steadily'
      : 'No sign of a leak: once warm, the server changed';
    return `${verdict} by ${formatBytes(bytesPerVisit)} a visit over ${formatCount(visits, 'visit')}. ${levels}`;
  },

  ({
    summary: {
      throughput,
      latencyMs: { echo, roundtrip },
    },
  }) => {
    if (!throughput?.bytesPerSecond) return null;
    const rate = `${formatBytes(throughput.bytesPerSecond)} a second`;
    const result = echo
      ? `An echo took a median of ${formatMs(echo.p50)} (p95 ${formatMs(echo.p95)}), at ${formatNumber(throughput.operationsPerSecond)} operations and ${rate}`
      : `The receivers counted ${rate}`;

    return `${result}; a connection took ${formatMs(roundtrip?.p50)} to set up.`;
  },
];

/** @type {Rule} said once, unless a search has its own limits */
export const SLOWDOWN = ({
  summary: {
    slowFromClients,
    latencyMs: { roundtrip },
    clients,
    params,
  },
  strain,
}) => {
  if (!roundtrip || params.channel) return null;
  const cores = strain.join.serverCores;
  const busy = Number(cores) >= FULL_CORE ? `, with the server at ${formatShare(cores)} of a core` : '';
  if (slowFromClients)
    return `The roundtrip passed ${SLOW_ROUNDTRIP_MS} ms at ${formatCount(slowFromClients, 'client')}${busy}.`;
  const course = roundtrip.max > SLOW_ROUNDTRIP_MS ? 'only briefly passed' : 'stayed under';
  return `${formatCount(clients.joined, 'client')} joined, and the roundtrip ${course} ${SLOW_ROUNDTRIP_MS} ms (p95 ${formatMs(roundtrip.p95)})${busy}.`;
};

/** @type {Rule[]} said once, of the baseline with the most clients */
export const CAUSES = [
  (
    {
      summary: {
        roomUpdates: { exponent },
        clients,
        params,
      },
      growth,
    },
    areTweaksCompared,
  ) => {
    if (exponent === null) return null;
    const facts = `${formatCount(clients.joined, 'join')} caused ${formatNumber(growth.joinUpdates)} updates, with a fitted exponent of ${exponent.toFixed(1)}`;
    if (exponent < QUADRATIC)
      return `Room updates grow ${exponent < 1.15 ? 'in step with the client count' : 'more slowly than n²'}: ${facts}.`;
    const remedy =
      params.tweak === 'stock' && !areTweaksCompared
        ? ' Compare the remedies with --tweak=stock,coalesce,rooms.'
        : params.tweak
          ? ''
          : ' The coalesce and rooms tweaks cut that.';
    return `Room updates grow as n²: ${facts}.${remedy}`;
  },

  ({ growth: { joinUpdates, neededUpdates } }) =>
    neededUpdates > 0 &&
    Math.abs(joinUpdates / neededUpdates - 2) < 0.02 &&
    `Each join is announced twice: ${formatNumber(joinUpdates)} updates where ${formatNumber(neededUpdates)} would do. The dedupe tweak drops the second.`,
];
