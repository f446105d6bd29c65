/** A forecast's key figures, tables and charts. */
import { percent } from '../../analysis/judge/work.js';
import { formatBytes, formatNumber, formatSeconds } from '../../base/format.js';
import { CHECKED, describeRange, nameOf, roughly } from '../text/forecast.js';
import { capitalised } from '../text/sentences.js';
import { MB, scaled } from './series.js';

/** @typedef {import('../../analysis/index.js').Analysis} Analysis */
/** @typedef {import('../../analysis/forecast/index.js').Model} Model */
/** @typedef {import('../../analysis/measure/statistics.js').Point} Point */

const STEPS = 40;
/** @type {Record<Model['gauges'][number]['id'], [title: string, axis: string, divisor: number]>} */
const GAUGES = {
  cpu: ['Server CPU in steady traffic', 'CPU (cores)', 1],
  joins: ['Time to join for the last clients', 'Median time (ms)', 1],
  heap: ['Live heap of the server', 'Memory (MB)', MB],
  resident: ['Resident memory of the server', 'Memory (MB)', MB],
};

/**
 * @param {Model} model
 * @returns {import('./key-figures.js').Figure[]}
 */
export function forecastFigures({ figures, isSeen }) {
  const {
    clients,
    testedUpTo,
    limit,
    cpuCores,
    rssBytes,
    joining,
    messagesPerSecond,
    bytesPerSecond,
    processes,
  } = figures;
  const at = `at ${formatNumber(clients)}`;
  /** @type {(label: string, range: Model['figures']['rssBytes'], format: (value: number) => string) => string[] | null} */
  const ranged = (label, range, format) =>
    range && [label, format(roughly(range.mid)), describeRange(range, format)];
  return [
    limit && [
      'Gives out at',
      isSeen ? `${formatNumber(limit.low)} to ${formatNumber(limit.high)}` : formatNumber(roughly(limit.mid)),
      isSeen ? 'clients, as the trials showed' : `${describeRange(limit)} clients`,
    ],
    ranged(`Cores ${at}`, cpuCores, formatNumber) ??
      ranged(`CPU time for ${formatNumber(clients)} joins`, joining.cpuSeconds, formatSeconds),
    ranged(`Memory ${at}`, rssBytes, formatBytes),
    messagesPerSecond !== null && [
      `Messages a second ${at}`,
      formatNumber(messagesPerSecond),
      `to the clients; ${formatBytes(bytesPerSecond)}/s`,
    ],
    messagesPerSecond === null &&
      joining.roomUpdates && [
        `Room updates ${at}`,
        formatNumber(joining.roomUpdates),
        `${formatBytes(joining.bytes)} for the joins`,
      ],
    ranged('Processes needed', processes, formatNumber),
    ['Seen to hold', formatNumber(testedUpTo), 'clients; the rest is forecast'],
  ].flatMap((tile) =>
    tile ? { label: tile[0], value: tile[1], note: tile[2], trials: [], period: null } : [],
  );
}

/**
 * @param {Analysis} analysis
 * @returns {import('./sections.js').Section[]}
 */
export function forecastSections({ forecast, isForecast }) {
  if (!forecast?.model || !isForecast) return [];
  const { figures, superlinear, farthest } = forecast.model;
  const [today, target] = [figures.testedUpTo, farthest].map(formatNumber);
  const growing = superlinear.map((each) => [
    nameOf(each),
    `${each.period === 'joining' ? 'joins' : 'traffic'}, ${each.kind === 'event' ? 'bytes' : 'CPU'}`,
    each.exponent.toFixed(1),
    ...[each.shareToday, each.shareAtTarget].map(percent),
  ]);
  const checks = figures.checks.map(({ figure, predicted, measured }) => {
    const [name, format] = CHECKED[figure];
    return [capitalised(name), format(predicted), format(measured)];
  });
  const { cpuSeconds, messages, bytes } = figures.joining;
  return [
    {
      ...{
        id: 'superlinear',
        topic: 'forecast',
        title: 'What grows faster than the clients',
        textColumns: 2,
      },
      table: [['what', 'share of', 'exponent', `at ${today}`, `at ${target}`], ...growing],
    },
    {
      ...{ id: 'forecast-joins', topic: 'forecast', title: `Getting ${target} clients in` },
      table: [
        ['server CPU', 'messages', 'bytes'],
        ...(messages === null
          ? []
          : [
              [
                cpuSeconds ? describeRange(cpuSeconds, formatSeconds) : 'n/a',
                formatNumber(messages),
                formatBytes(bytes),
              ],
            ]),
      ],
    },
    {
      ...{
        id: 'forecast-checks',
        topic: 'forecast',
        title: `The model's test: ${today} clients, predicted from fewer`,
      },
      table: [['figure', 'predicted', 'measured'], ...checks],
    },
  ];
}

/**
 * @param {Analysis} analysis
 * @returns {import('./chart-specs.js').ChartSpec[]} that of what gives out first is called `forecast`
 */
export function forecastCharts({ forecast, isForecast }) {
  if (!forecast?.model || !isForecast) return [];
  const { gauges, gauge: first = gauges[0], figures, reach } = forecast.model;
  const { clients, testedUpTo, limit } = figures;
  const end = Math.min(reach, 1.1 * Math.max(clients, Math.min(limit?.mid ?? 0, 3 * clients)));
  const counts = Array.from(
    { length: STEPS + 1 },
    (_, step) => testedUpTo * (end / testedUpTo) ** (step / STEPS),
  );
  return gauges.map((gauge) => {
    const [title, y, divisor] = GAUGES[gauge.id];
    /** @type {(edge: 'low' | 'mid' | 'high') => Point[]} */
    const line = (edge) => counts.map((count) => [Math.round(count), gauge.at(count)[edge]]);
    const highest = gauge.at(end).high;
    // A limit far above the curve would flatten it.
    const most = gauge.most && gauge.most.mid < 3 * highest ? gauge.most.mid : null;
    const measured = forecast.readings.plain.map(
      (each) => /** @type {Point} */ ([each.clients, Number(gauge.read(each))]),
    );
    // Far past the limit, a plain scale would put it and all that was measured on the floor.
    const isLog = most !== null && highest > 10 * most;
    const [left, floor] = isLog ? [measured[0][0], Math.min(...measured.map(([, y]) => y))] : [0, 0];
    /** @type {(import('./chart-specs.js').Series | false)[]} */
    const series = [
      { label: 'measured', colour: 0, showsPoints: true, points: measured },
      { label: 'forecast', colour: 0, isDashed: true, points: line('mid') },
      { label: 'range', colour: 0, isArea: true, points: [...line('low'), ...line('high').reverse()] },
      most !== null && {
        label: 'limit',
        colour: 1,
        points: [left, ...counts].map((count) => [Math.round(count), most]),
      },
      clients <= end && {
        label: `target: ${formatNumber(clients)}`,
        points: [
          [clients, floor],
          [clients, Math.max(highest, most ?? 0)],
        ],
      },
    ];
    return {
      ...{
        id: gauge === first ? 'forecast' : `forecast-${gauge.id}`,
        topic: 'forecast',
        title,
        x: 'Clients',
        y,
        isLog,
      },
      series: series.flatMap((each) => (each ? { ...each, points: scaled(each.points, divisor) } : [])),
    };
  });
}
