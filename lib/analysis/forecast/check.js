/** The model's own test: fitted to the lower counts alone, it must predict the highest. */
import { FORECAST } from '../rules.js';
import { modelCpu } from './cpu.js';
import { sum } from './fit.js';
import { fitRise } from './memory.js';
import { fitTraffic } from './traffic.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('../../public.js').Forecast['checks'][number] & { grew?: import('./readings.js').Site }} Check */

/**
 * @param {import('./readings.js').Readings} readings
 * @returns {Check[]}
 */
export function checkModel({ plain, growth, today }) {
  const [top, lower] = [plain[plain.length - 1], plain.slice(0, -1)];
  const { miss } = FORECAST;
  /** @type {(figure: Check['figure'], predicted: number, measured: number, allowed: { above: number, below: number, floor: number }) => Check} */
  const check = (figure, predicted, measured, { above, below, floor }) => ({
    ...{ figure, predicted, measured },
    passed: measured <= above * predicted + floor && measured >= predicted / below - floor,
  });

  const ofPeriods = /** @type {const} */ (['joining', 'steady']).flatMap((period) => {
    const costs = top[period];
    if (!costs) return [];
    const traffic = fitTraffic(lower, period);
    const counted = /** @type {const} */ (['messages', 'bytes']).map((name) => {
      const ratio = miss.counted + 3 * Math.max(...lower.map(traffic.chances[name]));
      return check(`${period}.${name}`, traffic[name](top.clients), costs[name], {
        above: ratio,
        below: ratio,
        floor: miss.floor[name],
      });
    });
    if (costs.cpuSeconds === null) return counted;

    // Each of these trials stands in for the unprofiled ones too, so that the profiler's cost is on both sides.
    const timed = growth.map((reading) => (period === 'joining' ? withProfiledTime(reading) : reading));
    const [last, before] = [timed[timed.length - 1], timed.slice(0, -1)];
    const anchor = before[before.length - 1];
    const model = modelCpu(
      { plain: before, paced: [anchor], growth: before, today },
      period,
      traffic.traffic,
    );
    const pace = period === 'steady' ? last.pace : 1;
    const surprise = (/** @type {string} */ key) =>
      (last[period]?.functions?.get(key)?.seconds ?? 0) - (anchor[period]?.functions?.get(key)?.seconds ?? 0);
    const [key] = [...(last[period]?.functions?.keys() ?? [])].sort((a, b) => surprise(b) - surprise(a));
    const cpu = check(
      `${period}.cpu`,
      model.atBusyPrices(last.clients, pace),
      Number(last[period]?.cpuSeconds),
      {
        ...miss,
        floor: miss.floor[period],
      },
    );
    const isUnexplained = !cpu.passed && cpu.measured > cpu.predicted;
    return [...counted, { ...cpu, ...(isUnexplained && { grew: last[period]?.functions?.get(key)?.site }) }];
  });

  const field = top.liveBytes ? 'liveBytes' : 'rssBytes';
  const rise = fitRise(lower, (reading) => reading[field], top.liveBytes ? 'live' : 'resident');
  const predicted = rise && Number(lower[lower.length - 1][field]) + rise(top.clients);
  return predicted && top[field]
    ? [...ofPeriods, check('memory', predicted, top[field], { ...miss, floor: miss.floor.memory })]
    : ofPeriods;
}

/**
 * Starting a profiler costs about as much as a few hundred joins, so those are timed by the profile itself.
 * @param {Reading} reading
 */
function withProfiledTime(reading) {
  const { joining } = reading;
  const cpuSeconds = joining.functions && sum([...joining.functions.values()].map(({ seconds }) => seconds));
  return { ...reading, joining: { ...joining, cpuSeconds: cpuSeconds ?? joining.cpuSeconds } };
}
