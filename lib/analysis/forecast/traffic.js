/** The messages and bytes at any count. They are counted and not timed, so they follow their law almost exactly. */
import { fit, valueAt } from './fit.js';
import { trafficOf } from './readings.js';
import { FORECAST } from '../rules.js';

/** @typedef {import('./readings.js').Reading} Reading */
/** @typedef {import('./readings.js').Costs} Costs */

/**
 * @param {Reading[]} plain at the pace that was asked for
 * @param {(reading: Reading) => number} read
 * @param {(reading: Reading) => number} [chance] how far off, as a share, that figure may be by chance
 * @returns {(clients: number) => number}
 */
export function fitCounted(plain, read, chance = () => 0) {
  const terms = fit(
    plain.map((reading) => {
      const { connections, roomSize } = reading.trial.stored.params;
      // A last room that is not full has fewer pairs.
      const partRoom = roomSize && roomSize < connections && connections % roomSize ? roomSize / 4 / connections : 0;
      const y = read(reading);
      return { x: connections, y, noise: 1 + y * (FORECAST.noise.counted + partRoom + chance(reading)) };
    }),
  );
  return (clients) => valueAt(terms, clients);
}

/**
 * @param {Reading[]} plain
 * @param {'joining' | 'steady'} period
 */
export function fitTraffic(plain, period) {
  /** @param {Reading} reading random sends vary by the root of their number, and timed ones only by who fits one more in */
  const chance = ({ trial: { sends, header, stored } }) => {
    if (period === 'joining') return 0;
    const { messageRate, durationMs, connections, senders } = stored.params;
    const each = (Number(messageRate) * Number(durationMs)) / 1000;
    const isRandom = header.arrival !== 'steady' || !messageRate;
    const variance = isRandom ? each : (each % 1) * (1 - (each % 1));
    return Math.sqrt(variance * connections * (senders ?? 1)) / sends + (senders ? 1 / (senders * connections) : 0) || (isRandom ? 1 / Math.sqrt(connections) : 0);
  };
  /** @param {(costs: Costs) => number} read */
  const curveOf = (read) => fitCounted(plain, (reading) => (reading[period] ? read(reading[period]) : 0), chance);
  const [sends, messages, bytes] = /** @type {const} */ (['sends', 'messages', 'bytes']).map((name) =>
    curveOf((costs) => costs[name]),
  );
  const names = [...(plain[plain.length - 1][period]?.events.keys() ?? [])];
  return {
    ...{ sends, messages, bytes },
    events: names.map((name) => ({ name, bytes: curveOf(({ events }) => events.get(name) ?? 0) })),
    /** @param {number} at */
    traffic: (at) => trafficOf({ sends: sends(at), messages: messages(at), bytes: bytes(at) }),
  };
}
