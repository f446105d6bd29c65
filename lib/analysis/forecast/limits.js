/** What can give out, and at which count. */
import { FORECAST_REACH } from '../../plan/forecast.js';
import { FORECAST } from '../rules.js';
import { firstPast } from './fit.js';
import { fitRise } from './memory.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('../../public.js').Estimate} Estimate */
/** @typedef {(clients: number) => Estimate} Band */
/**
 * @typedef {object} Gauge a figure that grows with the clients, and the most that it may be
 * @property {'cpu' | 'heap' | 'resident' | 'joins'} id
 * @property {'cpu' | 'memory' | 'joins'} by
 * @property {Band} at
 * @property {Estimate | null} most
 * @property {(reading: Reading) => number | null | undefined} read
 */

/** @type {(value: number, shares?: Estimate) => Estimate} */
const times = (value, { low, mid, high } = { low: 1, mid: 1, high: 1 }) => ({
  low: value * low,
  mid: value * mid,
  high: value * high,
});

/**
 * @param {Reading[]} plain
 * @param {{ cores?: Band | null, joinSeconds?: Band | null, resident: Band | null }} bands
 * @returns {Gauge[]}
 */
export function gaugesOf(plain, { cores, joinSeconds, resident }) {
  const top = plain[plain.length - 1];
  const { header, thresholds, joinTimers, stored } = top.trial;
  /** @param {(threshold: (typeof thresholds)[number]) => unknown} isOn */
  const allowed = (isOn) =>
    Math.min(
      ...thresholds.filter((each) => each.operator.startsWith('<') && isOn(each)).map(({ limit }) => limit),
    );
  const isHere = !header.flags.some((flag) => flag.startsWith('--metrics-url=')) || header.conditions.isFresh;

  // JavaScript has one core for each process. Another language may have threads for every core of its machine.
  const processes = Number(top.steady?.cpuSeconds) / Number(top.busiestCores) || 1;
  const full = times(processes, FORECAST.full.cores);
  if (!top.heapLimitBytes) full.high = isHere ? Math.max(full.high, header.machine.cores) : Infinity;
  const mostCores = allowed(({ path }) => path?.join('.') === 'server.cpuPercent.mean') / 100;
  const mostBytes = Math.min(
    allowed(({ path }) => path?.join('.') === 'server.peakRssBytes'),
    isHere ? header.machine.memoryBytes : Infinity,
  );
  const mostJoinMs = allowed(({ timer, unit }) => unit === 'ms' && joinTimers.has(String(timer)));
  const heap = fitRise(plain, ({ heapBytes }) => heapBytes, 'live');

  /** @type {(Gauge | false | null | undefined | 0)[]} */
  const gauges = [
    cores && {
      ...{ id: 'cpu', by: 'cpu', at: cores, read: ({ steady }) => steady?.cpuSeconds },
      most: mostCores < full.mid ? times(mostCores) : full,
    },
    joinSeconds && {
      ...{ id: 'joins', by: 'joins', read: ({ lastJoinsMs }) => lastJoinsMs },
      at: (clients) => timeToJoin(joinSeconds, clients, top, stored.params),
      most: mostJoinMs < Infinity ? times(mostJoinMs, FORECAST.full.joins) : null,
    },
    heap &&
      top.heapLimitBytes && {
        ...{ id: 'heap', by: 'memory', read: ({ heapBytes }) => heapBytes },
        at(clients) {
          const rise = times(heap(clients), FORECAST.doubt.heap);
          const now = Number(top.heapBytes);
          return { low: now + rise.low, mid: now + rise.mid, high: now + rise.high };
        },
        most: times(top.heapLimitBytes, FORECAST.full.heap),
      },
    resident && {
      ...{ id: 'resident', by: 'memory', at: resident, read: ({ rssBytes }) => rssBytes },
      most: mostBytes < Infinity ? times(mostBytes) : null,
    },
  ];
  return gauges.flatMap((gauge) => gauge || []);
}

/**
 * A join waits for those in flight beside it. Under --rate they queue without end once they need more than a core.
 * @param {Band} joinSeconds
 * @param {number} clients
 * @param {Reading} top
 * @param {import('../../public.js').Params} params
 * @returns {Estimate}
 */
function timeToJoin(joinSeconds, clients, top, { concurrency, rate }) {
  const [before, after] = [0.99, 1.01].map((share) => joinSeconds(share * clients));
  const [start, next] = [0.99, 1.01].map((share) => joinSeconds(share * top.clients).mid);
  const firstMs = (1000 * (next - start)) / (0.02 * top.clients);
  const [low, mid, high] = /** @type {const} */ (['low', 'mid', 'high']).map((end) => {
    const eachMs = (1000 * (after[end] - before[end])) / (0.02 * clients);
    const waiting = concurrency ?? 1 / Math.max(1e-3, 1 - (Number(rate) * eachMs) / 1000);
    return top.lastJoinsMs + waiting * Math.max(0, eachMs - firstMs);
  });
  return { low: Math.min(low, mid), mid, high: Math.max(mid, high) };
}

/**
 * @param {Gauge[]} gauges
 * @param {number} held the highest count that was seen to hold
 * @returns {Estimate & { gauge: Gauge | undefined }} Infinity for an end that is out of reach
 */
export function findLimit(gauges, held) {
  const limits = gauges.map((gauge) => {
    /** @type {(figure: keyof Estimate, most: keyof Estimate) => number} */
    const crossing = (figure, most) =>
      firstPast(
        (clients) => gauge.at(clients)[figure] >= (gauge.most?.[most] ?? Infinity),
        held,
        FORECAST_REACH * held,
      );
    return {
      gauge,
      low: crossing('high', 'low'),
      mid: crossing('mid', 'mid'),
      high: crossing('low', 'high'),
    };
  });
  const [first] = limits.toSorted((a, b) => a.mid - b.mid || a.low - b.low || 0);
  const [low, mid, high] = /** @type {const} */ (['low', 'mid', 'high']).map((end) =>
    Math.min(...limits.map((limit) => limit[end])),
  );
  return { low, mid, high, gauge: first?.gauge };
}
