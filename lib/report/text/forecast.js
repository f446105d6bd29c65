/** A forecast in words: the answer, what grows, and what it cannot see. */
import { describeFunction, percent } from '../../analysis/judge/work.js';
import { formatBytes, formatMs, formatNumber, formatSeconds } from '../../base/format.js';
import { FORECAST_COUNTS, FORECAST_REACH } from '../../plan/forecast.js';
import { capitalised, joinSentences, note } from './sentences.js';

/** @typedef {import('../../analysis/forecast/index.js').Forecast} Forecast */
/** @typedef {import('../../analysis/forecast/index.js').Model} Model */
/** @typedef {import('./sentences.js').Finding} Finding */

/** @type {Record<string, string>} */
const GIVES_OUT = { cpu: 'the CPU gives out', memory: 'memory gives out', joins: 'joining gets too slow' };

/** @type {Record<Model['figures']['checks'][number]['figure'], [name: string, format: (value: number) => string]>} */
export const CHECKED = {
  'joining.messages': ['messages for the joins', formatNumber],
  'joining.bytes': ['bytes for the joins', formatBytes],
  'joining.cpu': ['CPU time for the joins', formatSeconds],
  'steady.messages': ['messages a second', formatNumber],
  'steady.bytes': ['bytes a second', formatBytes],
  'steady.cpu': ['CPU under busy traffic', percent],
  memory: ['memory', formatBytes],
};

/** @type {Record<string, string>} */
export const FORECAST_STEPS = {
  'confirm-forecast': 'A forecast cannot see every limit. Before you rely on it, run the whole load once.',
  'measure-server':
    "To forecast the server's CPU and memory, add --pid or --metrics-url, or let --server-cmd start it.",
  'forecast-higher': 'Test more clients, so that the forecast has less far to go.',
  'forecast-tweak': 'Forecast again with the tweak that makes that work cheaper.',
  'flatten-function': 'Change the function named above, so that its work does not grow with everyone online.',
  'add-processes':
    'Spread the rooms over that many processes, and forecast one of them with its share of the clients.',
  'add-memory':
    'Keep less for each client, or give the server more memory. In Node.js, --max-old-space-size sets the heap.',
  'split-room':
    'Put the clients in smaller rooms, or have fewer of them send, and forecast that with --room-size or --senders.',
  'find-growth':
    "Find what the server does for everyone online, with a profiler for the server's own language.",
  'find-queue':
    'Find out what that traffic waits for. If it is a limit for each client, lift it and forecast again.',
  'set-pace': "Give the scenario a 'message-rate' in its defaults, and forecast again.",
};

/** @param {number} value a forecast is good for two digits at most */
export const roughly = (value) => Number(value.toPrecision(2));

/** @type {(range: { low: number, high: number | null }, format?: (value: number) => string) => string} */
export const describeRange = ({ low, high }, format = formatNumber) =>
  high === null
    ? `${format(roughly(low))} or more`
    : [...new Set([low, high].map((end) => format(roughly(end))))].join(' to ');

/** @param {Model} model */
function describeLimit({ figures: { limit }, reach, isSeen, isHidden, carried, gauges }) {
  if (isHidden)
    return `it kept up with the traffic of ${formatNumber(roughly(carried))}, and more was held up by something other than its CPU`;
  if (gauges.length === 0 && !limit) return "the server's CPU and memory were not measured";
  if (!limit) return `no limit is expected below ${formatNumber(reach)}`;
  const what = GIVES_OUT[String(limit.by)] ?? 'the server gives out';
  return isSeen
    ? `${what} between ${formatNumber(limit.low)} and ${formatNumber(limit.high)}`
    : `${what} at about ${formatNumber(roughly(limit.mid))} (${describeRange(limit)})`;
}

/** @param {Model['superlinear'][number]} grower */
export const nameOf = (grower) =>
  grower.kind === 'event'
    ? `the event '${grower.name}'`
    : grower.owner === 'fan-out' && !grower.name.startsWith('(')
      ? `the fan-out in ${describeFunction(grower)}`
      : grower.owner === 'fan-out'
        ? `the fan-out${grower.file ? ` from ${grower.file}:${grower.line}` : ''}`
        : describeFunction(grower);

/** @param {Model} model */
function describeGrowth({ superlinear, figures: { testedUpTo }, farthest, isProfiled, hasScan }) {
  const functions = superlinear.filter(({ kind }) => kind === 'function');
  const named = (functions.length > 0 ? functions : superlinear).slice(0, 1).map((each) => {
    const whole = `${each.kind === 'event' ? 'bytes' : 'CPU'} for ${each.period === 'joining' ? 'the joins' : 'the traffic'}`;
    return `The cost of ${nameOf(each)} grows with an exponent of ${each.exponent.toFixed(1)}, so twice the clients cost it ${formatNumber(roughly(2 ** each.exponent))} times as much. It is ${percent(each.shareToday)} of the ${whole} at ${formatNumber(testedUpTo)} clients, and ${percent(each.shareAtTarget)} at ${formatNumber(farthest)}.`;
  });
  return joinSentences(
    ...named,
    hasScan &&
      !isProfiled &&
      'The same traffic cost more CPU when more clients were online. Only a profile can name the code.',
    named.length === 0 && isProfiled && 'No function or event was seen to grow faster than the clients.',
  );
}

/** @param {Model} model */
function describeDoubts({
  figures: { fits, processes, clients, testedUpTo, limit },
  divides,
  isInRooms,
  isTried,
  carried,
  reach,
  isProfiled,
}) {
  return joinSentences(
    processes &&
      `Separate rooms divide, so ${describeRange(processes)} processes would carry them, if each room stays in one${isProfiled ? '' : ' and no work is done for everyone online, which only a profile can show'}.`,
    fits === false &&
      !divides &&
      ['cpu', 'joins'].includes(String(limit?.by)) &&
      `More processes may be no cure, since ${isInRooms ? 'that work is for everyone online, whatever their room' : 'one room does not divide'}.`,
    !isTried &&
      (fits === null || processes) &&
      `Only the traffic of ${formatNumber(roughly(carried))} clients could be tried, and a queue may lie beyond it.`,
    clients > reach &&
      `Only ${formatNumber(testedUpTo)} clients were seen to hold, and no figure is given beyond ${FORECAST_REACH} times that.`,
  );
}

/**
 * @param {import('../../analysis/index.js').Analysis} analysis
 * @returns {{ verdict: string | null, findings: Finding[] }} the verdict is null where the run's own must stand
 */
export function describeForecast({ forecast, isForecast, outcome }) {
  const model = forecast?.model;
  if (!model) {
    const isWithheld = isForecast && outcome === 'passed';
    return {
      verdict: isWithheld ? `No forecast can be given for ${formatNumber(forecast?.clients)} clients.` : null,
      findings: [],
    };
  }
  const { fits, clients, testedUpTo, limit } = model.figures;
  const unseen = `The forecast rests on trials of up to ${formatNumber(testedUpTo)} clients, and reaches no further than ${formatNumber(model.reach)}. It cannot see a limit that those never met, such as a cap on connections, a database that slows as it fills, a container's memory or the network.`;
  if (!isForecast) {
    const detail = joinSentences(
      `By a forecast from these trials, ${describeLimit(model)}.`,
      model.superlinear.length > 0 &&
        describeGrowth({ ...model, superlinear: model.superlinear.slice(0, 1) }),
      limit && 'The forecast command gives a closer range.',
    );
    return { verdict: null, findings: note('forecast', model.gauges.length > 0 && detail) };
  }
  const count = `${formatNumber(clients)} clients`;
  const answer =
    fits === null ? `cannot tell whether ${count} fit` : `${count} ${fits ? 'should' : 'will not'} fit`;
  return {
    verdict: `${capitalised(answer)}; ${describeLimit(model)}.`,
    findings: [
      ...note('forecast', describeGrowth(model), describeDoubts(model)),
      ...note('forecast-reach', unseen),
    ],
  };
}

/**
 * @param {Forecast | undefined} forecast one that was withheld
 * @returns {[headline: string, ...details: import('./sentences.js').Sentence[]]}
 */
export function describeRefusal(forecast) {
  const { refusal, readings, clients } = /** @type {Forecast} */ (forecast);
  const top = readings.plain.at(-1);
  const tested = formatNumber(top?.clients);
  if (refusal?.id === 'mispredicted') {
    const misses = refusal.checks.flatMap(({ figure, predicted, measured, grew }) => {
      const [name, format] = CHECKED[figure];
      return [
        `For the ${name}, they predicted ${format(predicted)}, and ${format(measured)} was measured.`,
        grew && `What rose most was ${describeFunction(grew)}.`,
      ];
    });
    return [`the lower counts did not predict what happened at ${tested} clients`, ...misses];
  }
  if (refusal?.id === 'held-up') {
    const { stored, periods, figures } = refusal.trial;
    const kept = readings.paced.at(-1) ?? top;
    return [
      `the server did not keep up with the traffic of ${formatNumber(clients)} clients and a tenth more`,
      `With ${tested} clients sending ${formatNumber(stored.params.messageRate)} a second each, ${figures.errors.length > 0 ? `there were errors (${figures.errors[0].code})` : `the slowest p95 was ${formatMs(periods.act.slowestMs)}`}${periods.act.busiestCores === null ? '' : ` while it used ${percent(periods.act.busiestCores)} of a core`}.`,
      `It kept up with ${formatNumber(kept?.steady?.sends)} sends a second in all.`,
      `${periods.act.busiestCores === null ? 'A busy CPU, a' : 'A'} pool or a database does that. So does a limit on each client's messages, which real clients would not meet.`,
    ];
  }
  if (refusal?.id === 'unpaced')
    return ['the clients send as fast as they can, which keeps any server busy at any count'];
  return [`fewer than ${FORECAST_COUNTS} counts held, which is too few for a forecast`];
}
