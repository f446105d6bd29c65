/** The server's memory at any count. */
import { FORECAST } from '../rules.js';
import { interpolate } from './cpu.js';
import { POWERS, fit, valueAt } from './fit.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('../../public.js').Estimate} Estimate */

/**
 * @param {Reading[]} plain
 * @param {(reading: Reading) => number | null} read
 * @param {'live' | 'resident'} kind
 * @param {number} [highestPower]
 * @returns {((clients: number) => number) | null} how much more than at the highest count
 */
export function fitRise(plain, read, kind, highestPower = 2) {
  if (!plain.every(read)) return null;
  const [first, top] = [plain[0], plain[plain.length - 1]];
  const { bytes, share } = FORECAST.noise[kind];
  const terms = fit(
    plain.slice(1).map((reading) => {
      const y = Number(read(reading)) - Number(read(first));
      return { x: reading.clients, y, noise: bytes + share * Math.abs(y) };
    }),
    POWERS.slice(1, highestPower + 1).map(({ at, price }) => ({
      at: (x) => at(x) - at(first.clients),
      price,
    })),
  );
  return (clients) => valueAt(terms, clients) - valueAt(terms, top.clients);
}

/**
 * What survives a garbage collection grows smoothly. The rest of resident memory rises quickly at first, while the
 * heap makes room for garbage, and the faster trials show how much room that takes in the end.
 * @param {import('./readings.js').Readings} readings
 * @param {(clients: number) => number} load the steady traffic, as a multiple of the highest count's
 * @returns {((clients: number) => Estimate) | null}
 */
export function modelResident({ plain, paced }, load) {
  const top = plain[plain.length - 1];
  const live = fitRise(plain, ({ liveBytes }) => liveBytes, 'live');
  /** @param {Reading} reading */
  const restOf = ({ rssBytes, liveBytes }) => rssBytes && rssBytes - (live ? Number(liveBytes) : 0);
  const { spread, youngBytes, youngShare, timesLive } = FORECAST.doubt.memory;
  // That room comes in steps, so a rise that it could explain is no evidence of n².
  const mayBend = !live && Number(top.rssBytes) - Number(plain[0].rssBytes) > youngBytes;
  const rest = fitRise(plain, restOf, 'resident', mayBend ? 2 : 1);
  if (!rest) return null;
  const lasting = 1 - Math.min(youngShare, youngBytes / Math.abs(rest(plain[0].clients)));
  const underTraffic = [top, ...paced.filter(({ pace }) => pace > 1)].map(({ pace, rssBytes }) => [
    pace,
    Number(rssBytes),
  ]);
  return (clients) => {
    const [kept, more] = [live?.(clients) ?? 0, rest(clients)];
    const [now, busy] = [Number(top.rssBytes), interpolate(underTraffic, load(clients) || 1)];
    return {
      low: (Math.min(now, busy) + timesLive.low * kept + lasting ** 2 * more) / spread,
      mid: busy + timesLive.mid * kept + lasting * more,
      high: (busy + timesLive.high * kept + more) * spread,
    };
  };
}
