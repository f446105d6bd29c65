/** The server's memory at any count. */
import { FORECAST } from '../rules.js';
import { interpolate } from './cpu.js';
import { POWERS, fit, valueAt } from './fit.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('../../public.js').Estimate} Estimate */

/**
 * @param {Reading[]} plain
 * @param {'rssBytes' | 'liveBytes' | 'heapBytes'} field
 * @returns {((clients: number) => number) | null} how much more than at the highest count
 */
export function fitRise(plain, field) {
  if (!plain.every((reading) => reading[field])) return null;
  const [first, top] = [plain[0], plain[plain.length - 1]];
  const terms = fit(
    plain.slice(1).map((reading) => {
      const y = Number(reading[field]) - Number(first[field]);
      const { bytes, share } = FORECAST.noise[field === 'rssBytes' ? 'resident' : 'live'];
      return { x: reading.clients, y, noise: bytes + share * Math.abs(y) };
    }),
    POWERS.slice(1, 3).map(({ at, price }) => ({ at: (x) => at(x) - at(first.clients), price })),
  );
  return (clients) => valueAt(terms, clients) - valueAt(terms, top.clients);
}

/**
 * Resident memory rises quickly at first, while the heap makes room for garbage, and what survives a collection does
 * not. So the first gives the top of the range, and the second its bottom.
 * @param {import('./cpu.js').Readings} readings
 * @param {(clients: number) => number} load the steady traffic, as a multiple of the highest count's
 * @returns {((clients: number) => Estimate) | null}
 */
export function modelResident({ plain, paced }, load) {
  const top = plain[plain.length - 1];
  const [resident, live] = [fitRise(plain, 'rssBytes'), fitRise(plain, 'liveBytes')];
  if (!resident) return null;
  const underTraffic = [top, ...paced.filter(({ pace }) => pace > 1)].map(({ pace, rssBytes }) => [
    pace,
    Number(rssBytes),
  ]);
  const { spread, leastOfResident, timesLive } = FORECAST.doubt.memory;
  return (clients) => {
    const kept = live?.(clients) ?? leastOfResident * resident(clients);
    const least = Number(top.rssBytes) + kept;
    const busy = interpolate(underTraffic, load(clients) || 1) + timesLive * kept;
    const straight = Number(top.rssBytes) + resident(clients);
    const most = Math.max(busy, straight);
    return {
      low: least / spread,
      mid: Math.sqrt(Math.max(least, Math.min(busy, straight)) * most),
      high: most * spread,
    };
  };
}
