/** The server's CPU time at any count, for the joins or for steady traffic: a law for each function, added up. */
import { EXPONENT, FORECAST } from '../rules.js';
import { POWERS, PRICE, exponentAt, fit, sum, valueAt } from './fit.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('./readings.js').Site} Site */
/** @typedef {import('./fit.js').Term} Term */
/** @typedef {import('../../public.js').Estimate} Estimate */
/** @typedef {(clients: number) => number} Curve */
/** @typedef {import('./readings.js').Readings} Readings */
/**
 * @typedef {object} Part a function or, without a profile, the whole process
 * @property {Site | null} site
 * @property {Term[]} usual its time that follows the traffic
 * @property {Term[]} own the rest of its time
 * @property {boolean} isIdle it runs as often whether or not anybody sends
 */

const SAMPLE_SECONDS = 0.002;
/** A few samples can look like n³ by chance. That law is rare and multiplies a forecast, so it needs more evidence. */
const CUBIC_PRICE = 2 * PRICE;
const IDLE_SHAPES = POWERS.map(({ at }, power) => ({ at, price: PRICE + (power === 3 ? CUBIC_PRICE : 0) }));

/**
 * @param {Readings} readings
 * @param {'joining' | 'steady'} period
 * @param {Curve} traffic
 * @param {boolean} isStrict a rise that more connections alone could explain is taken for that
 */
function findParts({ growth, today }, period, traffic, isStrict) {
  const top = growth[growth.length - 1];
  // Where the traffic outgrows the clients, a function is taken to do so only if its own time shows it.
  const isSteep = exponentAt(traffic, top.clients) > EXPONENT.linear;
  const usual = { at: traffic, price: isSteep ? PRICE / 2 : 0 };
  const flatter = isSteep ? [{ ...POWERS[1], price: 0 }] : [];
  /** @type {(power: number, price: number) => import('./fit.js').Shape} */
  const times = (power, price) => ({ at: (x) => traffic(x) * x ** power, price });
  const paceOf = (/** @type {Reading} */ { pace }) => (period === 'steady' ? pace : 1);
  /** @type {(site: Site | null, terms: Term[], isIdle?: boolean) => Part} */
  const part = (site, terms, isIdle = false) => ({
    ...{ site, isIdle, usual: terms.filter(({ shape }) => shape === usual) },
    own: terms.filter(({ shape }) => shape !== usual),
  });

  /** @type {<T>(points: import('./fit.js').Measured[], steeper: T[]) => T[]} */
  const ifPlain = (points, steeper) => {
    if (!isStrict || period !== 'steady' || points.length === 0) return steeper;
    const [first, last] = [points[0], points[points.length - 1]];
    const rise = last.y / traffic(last.x) / (first.y / traffic(first.x));
    return rise < (last.x / first.x) ** FORECAST.spreading.most ? [] : steeper;
  };

  const whole = growth.map((reading) => {
    const y = Number(reading[period]?.cpuSeconds) / paceOf(reading);
    return { x: reading.clients, y, noise: 1e-6 + FORECAST.noise.process * y };
  });
  const unprofiled = [
    part(null, fit(whole, [usual, ...ifPlain(whole, [times(1, usual.price + FORECAST.priceOfTotals)])])),
  ];
  if (!growth.every((reading) => reading[period]?.functions)) return unprofiled;

  const parts = [...(top[period]?.functions ?? [])].map(([key, { site, seconds }]) => {
    /** @param {(reading: Reading) => number} divisorOf */
    const points = (divisorOf) =>
      growth.map((reading) => {
        const y = reading[period]?.functions?.get(key)?.seconds ?? 0;
        const sample = SAMPLE_SECONDS / (period === 'steady' ? reading.steadySeconds : 1);
        // A profile counts samples, so a small function's time is as uncertain as any small count.
        const noise = Math.hypot(
          FORECAST.noise.function * y,
          Math.sqrt(sample * (y + sample)),
          FORECAST.noise.least[period],
        );
        return { x: reading.clients, y: y / divisorOf(reading), noise: noise / divisorOf(reading) };
      });
    const steeper = [times(1, usual.price + PRICE / 2), times(2, usual.price + CUBIC_PRICE)];
    // Sending to a room cannot cost less than its messages do, however a cold start bends the curve.
    const isSending = site.owner === 'fan-out' || site.owner === 'relay';
    // In a room of a few, the same sends go under the name of the code that makes them.
    const known = points(paceOf).filter(({ y }) => y > 0 || !isSending);
    const terms = fit(known, [usual, ...ifPlain(known, steeper), ...(isSending ? [] : flatter)]);
    const slower = today?.[period]?.functions?.get(key)?.seconds ?? 0;
    const isIdle =
      period === 'steady' &&
      terms.some(({ shape }) => steeper.includes(shape)) &&
      slower > seconds / Math.sqrt(top.pace) &&
      !site.event;
    return isIdle
      ? part(
          site,
          fit(
            points(() => 1),
            IDLE_SHAPES,
          ),
          true,
        )
      : part(site, terms);
  });
  // Time that only moves from one function's name to another's is no growth, and leaves too little for the rest.
  const rest = whole.map(
    ({ x, y }, at) => (y - costOf(parts, x, paceOf(growth[at])) / paceOf(growth[at])) / traffic(x),
  );
  const isMoved = rest[rest.length - 1] < Math.min(...rest.slice(0, -1)) / FORECAST.miss.below;
  return isMoved && period === 'steady' && top.pace > 1 ? unprofiled : parts;
}

/** @type {(parts: Part[], clients: number, pace: number) => number} of what does not follow the traffic */
const costOf = (parts, clients, pace) =>
  sum(parts.map(({ own, isIdle }) => valueAt(own, clients) * (isIdle ? 1 : pace)));

/**
 * @param {Readings} readings
 * @param {'joining' | 'steady'} period
 * @param {Curve} traffic
 */
export function modelCpu(readings, period, traffic) {
  const [strict, wary] = [true, false].map((isStrict) => fitCpu(readings, period, traffic, isStrict));
  return {
    ...strict,
    atBusyPrices: wary.atBusyPrices,
    /** @type {(clients: number) => Estimate} a rise that may or may not be a scan is named nowhere, and widens the range */
    at(clients) {
      const { low, mid, high } = strict.at(clients);
      return { low, mid, high: Math.max(high, wary.at(clients).mid) };
    },
  };
}

/**
 * @param {Readings} readings
 * @param {'joining' | 'steady'} period
 * @param {Curve} traffic
 * @param {boolean} isStrict
 */
function fitCpu(readings, period, traffic, isStrict) {
  const { plain, paced } = readings;
  const top = plain[plain.length - 1];
  const isSteady = period === 'steady';
  const parts = findParts(readings, period, traffic, isStrict);
  const isProfiled = parts.some(({ site }) => site);
  const cpuOf = (/** @type {Reading} */ reading) => Number(reading[period]?.cpuSeconds);
  /** @type {Curve} as a multiple of the highest count's */
  const load = (clients) => traffic(clients) / traffic(top.clients);

  // Profiles give the shapes, and the busiest trial that had no profiler gives the size.
  const busiest = paced.at(-1) ?? top;
  const pace = isSteady ? busiest.pace : 1;
  const busyCpu = isSteady ? cpuOf(busiest) : Math.min(...[top, ...paced].map(cpuOf));
  const scale = Math.min(1, busyCpu / costOf(parts, top.clients, pace)) || 1;
  const usualCpu = (busyCpu - scale * costOf(parts, top.clients, pace)) / pace;
  /** @type {(clients: number, pace?: number) => number} */
  const atBusyPrices = (clients, times = 1) =>
    usualCpu * load(clients) * times + scale * costOf(parts, clients, times);

  // A cold server pays more for its first joins, and an idle one for each message.
  const surcharges = (isSteady ? [...plain, ...paced.filter((each) => each.pace > 1)] : [top]).map(
    (reading) => [
      load(reading.clients) * reading.pace,
      cpuOf(reading) - atBusyPrices(reading.clients, reading.pace),
    ],
  );
  const saving = isSteady ? savingOf([...plain, ...paced], load) : 0;
  const { spread, unseen, steep } = FORECAST.doubt[isProfiled ? 'profiled' : 'unprofiled'];
  const usualWeight = sum(parts.map((each) => valueAt(each.usual, top.clients))) || 1;
  return {
    isProfiled,
    /** @type {(clients: number) => Estimate} */
    at(clients) {
      const distance = Math.max(1, clients / top.clients);
      const [usual, own] = [usualCpu * load(clients), scale * costOf(parts, clients, 1)];
      const surcharge = interpolate(surcharges, load(clients));
      // Messages go on getting cheaper until the server is flat out.
      const busier = Math.max(1, Math.min((usual + own) / busyCpu, 1 / Number(busiest.busiestCores)));
      const cheaper = (/** @type {number} */ times) => (isSteady ? busier ** (-times * saving) : 1);
      const noise = spread[period] ** (1 + Math.log2(distance) / 4);
      const doubt = 1 + steep * (1 - 1 / distance);
      const hidden = (/** @type {'mid' | 'high'} */ end) =>
        (1 + unseen[end] * (distance - 1)) * (isSteady ? distance ** FORECAST.spreading[end] : 1);
      return {
        low: (usual * cheaper(1.5) + own / doubt + surcharge) / noise,
        mid: usual * cheaper(1) * hidden('mid') + own + surcharge,
        high: (usual * hidden('high') + own * doubt + surcharge) * noise,
      };
    },
    /** What each function would cost a busy server, and its share of the CPU that the server really uses. */
    functions: parts.flatMap(({ site, usual, own }) => {
      /** @type {(clients: number, more?: number) => number} */
      const at = (clients, more = 0) =>
        ((usualCpu + more / load(clients)) * valueAt(usual, clients)) / usualWeight +
        scale * valueAt(own, clients);
      /** @type {Curve} */
      const shareAt = (clients) => {
        const more = isSteady ? interpolate(surcharges, load(clients)) : 0;
        return at(clients, more) / (atBusyPrices(clients) + more);
      };
      return site ? { site, at, shareAt } : [];
    }),
    /** @type {Curve} the share that is more than the traffic alone explains */
    steepShareAt: (clients) => 1 - (atBusyPrices(top.clients) * load(clients)) / atBusyPrices(clients),
    atBusyPrices,
  };
}

/**
 * @param {Reading[]} readings
 * @param {Curve} load
 * @returns {number} how fast a message got cheaper as the server got busier, as a power of its CPU
 */
function savingOf(readings, load) {
  const loadOf = (/** @type {Reading} */ { clients, pace }) => load(clients) * pace;
  const last = readings[readings.length - 1];
  const before = readings.findLast((reading) => loadOf(reading) < loadOf(last) / 1.4) ?? last;
  const exponent =
    Math.log(Number(last.steady?.cpuSeconds) / Number(before.steady?.cpuSeconds)) /
    Math.log(loadOf(last) / loadOf(before));
  return Math.min(FORECAST.mostSaving, Math.max(0, 1 - exponent)) || 0;
}

/**
 * @param {number[][]} points pairs of x and y, in order of x
 * @param {number} x
 * @returns {number} on the line between its neighbours, or level with the nearer end
 */
export function interpolate(points, x) {
  const next = points.findIndex(([at]) => at >= x);
  if (next <= 0) return points[next === 0 ? 0 : points.length - 1][1];
  const [[x0, y0], [x1, y1]] = [points[next - 1], points[next]];
  return y0 + ((y1 - y0) * (x - x0)) / (x1 - x0);
}
