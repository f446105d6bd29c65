/** A problem in words: what was observed, and then the evidence for its cause or why it has none. */
import { wordsOf } from '../../analysis/judge/blame.js';
import { isCrowded, isGeneratorLimited } from '../../analysis/judge/limits.js';
import { percent } from '../../analysis/judge/work.js';
import { linkShareOf } from '../../analysis/measure/metric.js';
import { SLOW_MS } from '../../analysis/rules.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { UNITS } from '../../plan/thresholds.js';
import { describeFailedReturns } from './apart.js';
import { describeRefusal } from './forecast.js';
import { describeGate, describeRegressions } from './gates.js';
import { explainError } from './hints.js';
import { quoteLog } from './log.js';
import { joinSentences } from './sentences.js';
import { describeOnset } from './stages.js';
import { describeChanges } from './trend.js';

/** @typedef {import('../../analysis/compare/problems.js').RunProblem} RunProblem */
/** @typedef {import('../../analysis/measure/trial.js').Figures} Figures */
/** @typedef {[headline: string, ...details: import('./sentences.js').Sentence[]]} Observation */

export const PERIODS = {
  joining: 'while the clients joined',
  acting: 'once all had joined',
  slowest: 'in the slowest stretch',
  stalled: 'during the stall',
  leaving: 'while the clients left',
  returning: 'while the clients came back',
};

/** @type {(problem: RunProblem) => string} */
const ofExpected = ({
  trial: {
    figures: { messages },
  },
  id,
}) =>
  `${formatNumber(id === 'lost' ? messages?.lost : messages?.queued)} of ${formatNumber(messages?.expected)} expected deliveries`;

/** @type {(problem: RunProblem) => string} */
const waited = ({ trial }) => formatMs(Math.max(0, ...trial.stored.drains.map(({ waitedMs }) => waitedMs)));

/** @type {(problem: RunProblem) => Observation} */
function ofErrors({
  error,
  trial: {
    figures: { clients },
  },
}) {
  const outcomes = [
    clients.failed && `${formatNumber(clients.failed)} failed`,
    clients.dropped && `${formatNumber(clients.dropped)} dropped`,
  ];
  return [
    `of ${formatCount(clients.asked, 'client')}, ${outcomes.filter(Boolean).join(' and ')}`,
    `Most often it was ${error?.code} at the ${error?.stage} stage: ${error?.message.replace(/\.?$/, '.')}`,
  ];
}

/** @type {Record<string, (problem: RunProblem, figures: Figures) => Observation>} by the problem's id */
const OBSERVATIONS = {
  stopped: ({ error }) => [`the trial ended early with ${error?.code}`, error?.message],
  frozen: ({ period }) => [`the server stopped answering for ${formatMs(period.slowestMs)}`],
  ...{ refused: ofErrors, dropped: ofErrors, timeouts: ofErrors, errors: ofErrors },
  'not-back': ({ error }, { restart }) => [
    `of ${formatCount(Number(restart?.clients), 'client')}, ${formatNumber(Number(restart?.clients) - Number(restart?.returned))} never came back after the restart`,
    `Most often it was ${error?.code}: ${error?.message.replace(/\.?$/, '.')}`,
  ],
  storm: ({ trial }, { restart }) => [
    `the clients' return after the restart took ${formatMs(restart?.stormMs)} longer than their own pauses explain`,
    describeFailedReturns(trial),
  ],
  queued: (problem, figures) => [
    `${ofExpected(problem)} were still queued after ${waited(problem)} of waiting`,
    'They were still arriving, so they are not counted as lost.',
    describePace(figures),
  ],
  lost: (problem, { messages }) => [
    `${ofExpected(problem)} (${formatShare(messages?.lossRate)}) were lost`,
    problem.trial.stored.drains.length > 0 &&
      `They had not come after ${waited(problem)} of waiting, and nothing more was arriving.`,
  ],
  rosters: ({ trial }, { rosters }) => [
    `${formatNumber(rosters?.wrong)} of ${formatCount(Number(rosters?.checked), 'checked roster')} ended up wrong`,
    rosters?.wrong === trial.racedRosters
      ? 'An update overtook the list that a login brings, as it can on the stock server. Real clients repair that by announcing themselves again, so it does not fail the run.'
      : 'Those clients do not know who is in their room.',
  ],
  slow: ({ timer = '' }, { latencyMs, slowFromClients: from }) => [
    timer === 'roundtrip' && from
      ? `joining took over ${SLOW_MS} ms from ${from === 1 ? 'the first client' : formatCount(from, 'client')} on`
      : `the timer ${timer} is slow, with a p95 of ${formatMs(latencyMs[timer]?.p95)} and a median of ${formatMs(latencyMs[timer]?.p50)}`,
  ],
  climbing({ climb, timer }) {
    const format = timer ? formatMs : formatBytes;
    return [
      `${timer ? `the time for ${timer}` : `the server's ${climb?.figure}`} was still climbing`,
      `Under a steady load it rose by ${format(climb?.perSecond)} a second, from ${format(climb?.from)} to ${format(climb?.to)}.`,
    ];
  },
  'costly-joins': ({ value }) => [
    `only ${formatNumber(Math.round(1000 / Number(value)))} clients a second can join`,
    `Each join holds the server for ${formatMs(value)}.`,
  ],
  'costly-leaves': ({ value }) => [
    `only ${formatNumber(Math.round(1000 / Number(value)))} clients a second can leave`,
    `Each holds the server for ${formatMs(value)}.`,
  ],
  'idle-work': () => ['the server works even with no load'],
  behind: (_, figures) => ['the load that was asked for was not reached', describePace(figures)],
  'tester-limited': () => ["the figures may not be the server's own"],
  leak: (_, { retention }) => [
    `the server leaks ${formatBytes(retention?.bytesPerVisit)} a visit`,
    describeLevels(retention),
  ],
  duplicates: ({ value }, { messages }) => [
    `${formatNumber(value)} deliveries (${formatShare(Number(value) / Number(messages?.expected))}) came twice`,
    'They are not counted as delivered.',
  ],
  upgrades: ({ value }, { upgrades }) => [
    `${formatNumber(value)} of ${formatCount(Number(value) + Number(upgrades?.succeeded), 'upgrade')} to WebSocket failed`,
    'Those clients stayed on polling, which costs the server more.',
    upgrades?.succeeded === 0
      ? 'Check that any proxy passes the Upgrade header on. In nginx, set proxy_http_version 1.1, and the Upgrade and Connection headers with proxy_set_header.'
      : 'Check that any load balancer has sticky sessions, so that an upgrade reaches the same process as the polling.',
  ],
  'one-process': ({ value, trial }) => [
    `one of the server's ${trial.stored.samples.at(-1)?.processes} processes did all the work`,
    `It used ${formatShare(value)} of their CPU time. A balancer that chooses by the client's address, such as ip_hash in nginx, sees a single address here. Give several with --local-address; ip_hash needs them in different /24 networks.`,
  ],
  'no-forecast': ({ forecast }) => describeRefusal(forecast),
  'no-room': () => [
    'the server put the clients in no room',
    'There was no fan-out to measure. Name a room with --room.',
  ],
};

/** @type {(problem: RunProblem) => Observation} */
function observe(problem) {
  const { id, threshold, value, gate, regressions, step, trial } = problem;
  if (gate) return describeGate(gate);
  if (problem.changes) return describeChanges(problem.changes);
  if (regressions) return describeRegressions(problem.variant, regressions);
  if (!threshold) return OBSERVATIONS[id](problem, trial.figures);
  if (value == null) return [`there was no data for ${threshold.expression}`];
  const among = step?.checks.find((check) => check.threshold === threshold)?.isOfLastJoins
    ? ' among the last joins'
    : '';
  const [fault, ...details] =
    id === 'slow' || id === 'threshold' ? [] : OBSERVATIONS[id](problem, trial.figures);
  return [
    `${threshold.expression} was broken, with ${UNITS[threshold.unit].format(value)}${among}`,
    fault && `That is, ${fault}.`,
    ...details,
  ];
}

/**
 * @param {RunProblem} problem
 * @returns {{ headline: string, observed: string, why: string, advice: string }}
 */
export function describeProblem(problem) {
  const { cause, onset, error, timer, trial, variant, threshold } = problem;
  const [plain, ...details] = observe(problem);
  const course = onset && describeOnset(onset, trial.figures);
  const words = cause && wordsOf(cause);
  const linkMs = timer && cause?.id !== 'link' && linkShareOf(trial, timer);
  const isOfOneTrial = variant.trials.length > 1 && !variant.search && !problem.gate && !problem.regressions;
  return {
    headline:
      (course && problem.id === 'slow' && !threshold ? course.headline : plain) +
      (isOfOneTrial ? ` in trial ${trial.stored.trial}` : '') +
      (variant.search && threshold && !problem.step
        ? ` at ${formatCount(trial.stored.params.connections, 'client')}`
        : '') +
      (words && cause.side !== 'server' ? `, because of ${words.name}` : ''),
    observed: joinSentences(
      ...details,
      course?.detail,
      linkMs && `The link that was asked for takes ${formatMs(linkMs)} of that.`,
      problem.kind === 'delay' &&
        cause?.side === 'server' &&
        isCrowded(problem.period) &&
        `Other programs kept the server from running for ${percent(problem.period.starvedShare)} of the time, so it would do better on a quieter machine.`,
      isGravest(problem) && quoteLog(trial.stored.log ?? null),
    ),
    why: words ? joinSentences(...words.evidence) : describeDoubt(problem),
    advice: error ? explainError({ ...problem, error }, trial).advice : (words?.advice ?? ''),
  };
}

/** @param {RunProblem} problem a search's is the one that limits it */
const isGravest = ({ id, threshold, step, trial: { problems } }) =>
  Boolean(step) || (problems[0]?.id === id && problems[0].threshold === threshold);

/** @param {RunProblem} problem one that has no cause */
function describeDoubt({ kind, period, error, variant, trial }) {
  if (error?.stage === 'stay' && trial.stored.cutOffs.some(({ isAlive }) => isAlive))
    return 'The server took a new connection afterwards, so it is alive.';
  if (kind !== 'delay') return '';
  const server = `${percent(period.busiestCores)} of a core ${PERIODS[period.name]}`;
  if (isGeneratorLimited(period))
    return `The generator was at its limit, and so was the server, at ${server}. This run cannot tell which of them held up the other.`;
  return joinSentences(
    period.serverCores === null
      ? "The generator had time to spare, and the server's CPU in that period is not known."
      : `The server used ${server}, and the generator had time to spare.`,
    (variant.search?.profiled ?? trial).diagnosis?.cause === 'none' && 'The profile shows no bottleneck.',
    'The cause is not known.',
  );
}

/** @param {Figures['retention']} retention */
export const describeLevels = (retention) =>
  retention &&
  `Its ${retention.basis} was ${formatBytes(retention.beforeBytes)} before, ${formatBytes(retention.peakBytes)} at the peak and ${formatBytes(retention.afterBytes)} after all had left.`;

/**
 * What was asked against what was achieved, in deliveries where they are counted and otherwise in sends.
 * @param {Figures} figures
 */
function describePace({ rates }) {
  const [what, { asked, achieved }] = rates.deliveries.asked
    ? ['deliveries', rates.deliveries]
    : ['sends', rates.messages];
  return (
    asked &&
    achieved !== null &&
    `${formatNumber(asked)} ${what} a second were asked for, and ${formatNumber(achieved)} achieved.`
  );
}
