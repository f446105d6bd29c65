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
      const partRoom =
        roomSize && roomSize < connections && connections % roomSize ? roomSize / 4 / connections : 0;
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
  const chanceOf = period === 'steady' ? chanceInSends : () => 0;
  /** @param {Reading} reading a stamp or a name gains a digit with ten times the clients, which is no growth */
  const chanceInBytes = (reading) =>
    chanceOf(reading) + (Number(reading[period]?.messages) / Number(reading[period]?.bytes) || 0);
  /** @type {(read: (costs: Costs) => number, chance?: typeof chanceOf) => (clients: number) => number} */
  const curveOf = (read, chance = chanceInBytes) =>
    fitCounted(plain, (reading) => (reading[period] ? read(reading[period]) : 0), chance);
  const [sends, messages] = /** @type {const} */ (['sends', 'messages']).map((name) =>
    curveOf((costs) => costs[name], chanceOf),
  );
  const bytes = curveOf((costs) => costs.bytes);
  const names = [...(plain[plain.length - 1][period]?.events.keys() ?? [])];
  return {
    ...{ sends, messages, bytes, chances: { messages: chanceOf, bytes: chanceInBytes } },
    events: names.map((name) => ({ name, bytes: curveOf(({ events }) => events.get(name) ?? 0) })),
    /** @param {number} at where nothing is sent, the clients themselves are the load */
    traffic: (at) => trafficOf({ sends: sends(at), messages: messages(at), bytes: bytes(at) }) || at,
  };
}

/**
 * How far off a trial's count of sends may be, as a share. Random ones vary by the root of their number, and those on
 * a timetable only by who fits one more in.
 * @param {Reading} reading
 */
function chanceInSends({ trial: { header, stored } }) {
  const { messageRate, durationMs, connections, senders } = stored.params;
  if (!messageRate) return 1 / Math.sqrt(connections);
  const [each, sending] = [(messageRate * Number(durationMs)) / 1000, connections * (senders ?? 1)];
  const variance = header.arrival === 'steady' ? (each % 1) * (1 - (each % 1)) : each;
  return (Math.sqrt(variance / sending) / each || 0) + Math.ceil(sending - 1e-9) / sending - 1;
}

/**
 * @param {Reading[]} plain
 * @param {number} clients
 * @returns {number} the pace at which the highest count makes the traffic of so many, and a little more
 */
export function paceFor(plain, clients) {
  const { traffic } = fitTraffic(plain, 'steady');
  return (FORECAST.trafficMargin * traffic(clients)) / traffic(plain[plain.length - 1].clients);
}
