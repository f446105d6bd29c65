/** What is wrong in a variant's trials without failing them. Each rule gives findings, or none. */
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { SLOW_MS } from '../../plan/thresholds.js';
import { causeOfDelay } from '../judge/blame.js';
import { diagnosisFinding } from '../diagnosis-findings.js';
import { causeOfSlowness } from '../judge/problems.js';
import { findTrouble } from '../judge/onset.js';
import { latenciesOf, typicalTrial } from '../compare/variants.js';
import { describePace, joinSentences, toSentence } from '../../report/text/problems.js';
import { describeCause } from './causes.js';
import { alongStages } from '../../report/text/stages.js';

/** @typedef {import('../../report/text/findings.js').Rule} Rule */

const BEHIND = 0.9;
/** One process has done all the work when it has this share of at least this much. */
const ONE_PROCESS = { share: 0.85, cpuSeconds: 0.1 };

/** @type {Rule} the slowest first, whoever declared the timer */
function slowTimers(variant) {
  const trial = typicalTrial(variant);
  const { slowFromClients, params, diagnosis } = trial.summary;
  const isDiagnosed = diagnosis && diagnosis.cause !== 'none';
  if (params.stages && findTrouble(trial)?.sign.kind === 'slow') return [];
  const slow = Object.entries(latenciesOf(variant))
    .filter(
      ([, { role, p95 }]) =>
        (role === 'main' && p95 > SLOW_MS) ||
        (role === 'join' && !params.channel && (slowFromClients || p95 > SLOW_MS)),
    )
    .filter(([name]) => !trial.thresholds.some(({ timer }) => timer === name))
    .sort((a, b) => b[1].p95 - a[1].p95);
  return slow.map(([name, { role, p50, p95 }], at) => {
    const headline =
      role === 'join' && slowFromClients
        ? `joining took over ${SLOW_MS} ms from ${slowFromClients === 1 ? 'the first client' : formatCount(slowFromClients, 'client')} on`
        : `the timer ${name} is slow, with a p95 of ${formatMs(p95)} and a median of ${formatMs(p50)}`;
    const cause = at === 0 ? causeOfSlowness(trial, name, SLOW_MS) : null;
    // These are guesses from the server's CPU time, and a profile that found the cause knows better.
    const isOutdone = isDiagnosed && ['crowded', 'blocked', 'waiting'].includes(String(cause?.id));
    const why = cause && !isOutdone && describeCause(cause, trial.stored, trial.header);
    return {
      id: `slow:${name}`,
      severity: 'warning',
      headline,
      cause: cause?.id,
      text: joinSentences(
        toSentence(headline),
        cause?.id === 'busy' && role === 'main' && describePace(trial.summary),
        why,
      ),
    };
  });
}

/** @type {Rule} */
function generatorLimit({ trials }) {
  return trials.flatMap(({ stored, strain, header }) => {
    const period = [strain.act, strain.join].find((each) => each.isGeneratorLimited);
    const cause = period || stored.end?.suspendedMs ? causeOfDelay(stored, period ?? strain.join) : null;
    if (!cause) return [];
    const headline = 'the tester, and not the server, may have set the figures';
    return {
      id: 'generator',
      severity: 'warning',
      headline,
      cause: cause.id,
      isOnlyCause: true,
      text: describeCause(cause, stored, header),
    };
  });
}

/** @type {Rule} */
function fallingBehind({ trials }) {
  return trials.flatMap(({ summary, stored, strain, header, hasSkipped }) => {
    const { asked, achieved } = summary.rates.messages;
    const isBehind =
      asked && achieved !== null && (hasSkipped || (strain.act.isServerBusy && achieved < BEHIND * asked));
    const cause = causeOfDelay(stored, strain.act);
    if (!isBehind) return [];
    const text = joinSentences(describePace(summary), cause && describeCause(cause, stored, header));
    return {
      id: 'behind',
      severity: 'warning',
      headline: 'the load that was asked for was not reached',
      cause: cause?.id,
      isOnlyCause: true,
      text,
    };
  });
}

/** @type {Rule} */
function memory(variant) {
  const { retention } = typicalTrial(variant).summary;
  if (!retention?.basis) return [];
  const { bytesPerVisit, verdict, visits, basis, beforeBytes, peakBytes, afterBytes, smallestBytesPerVisit } =
    retention;
  const levels = `Its ${basis} was ${formatBytes(beforeBytes)} before, ${formatBytes(peakBytes)} at the peak and ${formatBytes(afterBytes)} after all had left.`;
  const change = `${formatBytes(bytesPerVisit)} a visit over ${formatCount(visits, 'visit')}`;
  if (verdict === 'leak') {
    const headline = `the server seems to leak ${formatBytes(bytesPerVisit)} a visit`;
    return [
      {
        id: 'leak',
        severity: 'warning',
        headline,
        text: `The server seems to leak: it grew steadily by ${change}. ${levels}`,
      },
    ];
  }
  if (verdict === 'none') {
    const text = `No sign of a leak, and this run would have shown one of ${formatBytes(smallestBytesPerVisit)} a visit: once warm, the server changed by ${change}. ${levels}`;
    return [{ id: 'leak', severity: 'note', text }];
  }
  const seen =
    bytesPerVisit === null
      ? `${formatCount(visits, 'visit')} are too few`
      : `its memory changed by ${change}, which a heap that is warming up could do too`;
  const remedy =
    'A run with several times as many visits would settle it: raise --duration or -n, or shorten --stay.';
  return [
    {
      id: 'leak',
      severity: 'warning',
      headline: 'this run cannot tell whether the server leaks',
      text: `Cannot tell whether the server leaks: ${seen}. ${remedy} ${levels}`,
    },
  ];
}

/** @type {(isLeak: boolean) => Rule} a leak is worse news than slowness, and a doubt about one is not */
const onMemory = (isLeak) => (variant, sweep) =>
  (typicalTrial(variant).summary.retention?.verdict === 'leak') === isLeak ? memory(variant, sweep) : [];

/** @type {Rule} */
function failedUpgrades({ trials }) {
  return trials.flatMap(({ summary: { upgrades } }) => {
    if (!upgrades?.failed) return [];
    const headline = `${formatNumber(upgrades.failed)} of ${formatCount(upgrades.failed + upgrades.succeeded, 'upgrade')} to WebSocket failed`;
    const why =
      upgrades.succeeded === 0
        ? 'A proxy probably does not pass the Upgrade header on. In nginx, set proxy_http_version 1.1, and the Upgrade and Connection headers with proxy_set_header.'
        : 'The upgrade probably reached another process than the polling did, so the load balancer needs sticky sessions.';
    return {
      id: 'upgrades',
      severity: 'warning',
      headline,
      text: `${toSentence(headline)} Those clients stayed on polling, which costs the server more. ${why}`,
    };
  });
}

/** @type {Rule} */
function oneProcess(variant) {
  const { stored, summary } = typicalTrial(variant);
  const { busiestCpuSeconds, processes } = stored.samples.at(-1) ?? {};
  const total = Number(summary.server.cpuSeconds);
  const busiest = Number(busiestCpuSeconds) - (stored.samples[0]?.busiestCpuSeconds ?? 0);
  if (!(
    Number(processes) > 1 &&
    summary.clients.joined >= 5 * Number(processes) &&
    total >= ONE_PROCESS.cpuSeconds &&
    busiest >= ONE_PROCESS.share * total
  ))
    return [];
  const headline = `one of the server's ${processes} processes did all the work`;
  const text = `One process did all the work: ${formatShare(Math.min(1, busiest / total))} of the CPU time of the server's ${processes}. A balancer that chooses by the client's address, such as ip_hash in nginx, sees a single address here. Give several with --local-address; ip_hash needs them in different /24 networks.`;
  return [{ id: 'oneProcess', severity: 'warning', headline, text }];
}

/** @type {Rule} */
function faultyDeliveries({ trials }) {
  return trials.flatMap(({ summary: { messages } }) => {
    if (!messages?.duplicated) return [];
    const headline = `${formatNumber(messages.duplicated)} deliveries (${formatShare(messages.duplicated / messages.expected)}) came twice`;
    return {
      id: 'duplicates',
      severity: 'warning',
      headline,
      text: `${toSentence(headline)} They are not counted as delivered.`,
    };
  });
}

/** @type {Rule} */
function noRoom(variant) {
  const { summary, growth } = typicalTrial(variant);
  const isRoomless =
    summary.clients.joined > 1 &&
    summary.roomUpdates.messages === 0 &&
    growth.neededUpdates === 0 &&
    !summary.params.roomSize &&
    summary.status === 'complete' &&
    !summary.rosters;
  if (!isRoomless || !variant.run.header.protocol.has.includes('rooms')) return [];
  const headline = 'the server put the clients in no room';
  return [
    {
      id: 'noRoom',
      severity: 'warning',
      headline,
      text: 'The server put the clients in no room, so there was no fan-out to measure. Name one with --room.',
    },
  ];
}

/** The worst first. */
export const WARNINGS = [
  diagnosisFinding,
  alongStages,
  onMemory(true),
  slowTimers,
  generatorLimit,
  fallingBehind,
  onMemory(false),
  failedUpgrades,
  oneProcess,
  faultyDeliveries,
  noRoom,
];
