/** The counts that a forecast tries, and the plans that it refuses. */
import { UsageError } from '../base/errors.js';
import { formatNumber } from '../base/format.js';

/** No forecast goes further than this many times the highest count that held. */
export const FORECAST_REACH = 25;
/** Three counts give a curve, and the fourth tests it. */
export const FORECAST_COUNTS = 4;
const USUAL_DISTANCE = 5;

/** @typedef {Pick<import('../public.js').Params, 'connections' | 'roomSize' | 'senders'>} Load */

/** @param {Load} load */
export const hasRooms = ({ connections, roomSize }) => roomSize !== null && roomSize < connections;

/** @param {Load} load counts go in whole rooms, or else in whole pairs and senders, so that each is the same load */
const unitOf = (load) =>
  hasRooms(load) ? Number(load.roomSize) : Math.max(2, Math.round(1 / (load.senders ?? 1)));

/**
 * @param {number} most
 * @param {Load} load
 * @returns {number[]} rising, each about twice the one before; none if so few clients are too few
 */
export function countsUpTo(most, load) {
  const unit = unitOf(load);
  const units = Math.floor(most / unit);
  if (units < FORECAST_COUNTS) return [];
  return Array.from(
    { length: FORECAST_COUNTS },
    (_, at) => unit * Math.max(at + 1, Math.floor(units / 2 ** (FORECAST_COUNTS - 1 - at))),
  );
}

/**
 * @param {Record<string, any>} values the options, which this completes
 * @param {import('./given.js').Given} given
 * @param {{ name: string, isInStep: boolean }} scenario
 */
export function shapeForecast(values, given, { name, isInStep }) {
  const load = {
    connections: values.connections[0],
    roomSize: values.roomSize[0],
    senders: values.senders[0],
  };
  const target = load.connections;
  const fewest = FORECAST_COUNTS * unitOf(load);
  const usual = Math.max(fewest, Math.min(values.maxConnections, Math.ceil(target / USUAL_DISTANCE)));
  const most = Math.min(target, given.has('max-connections') ? values.maxConnections : usual);
  const needed = unitOf(load) * Math.ceil(target / FORECAST_REACH / unitOf(load));

  /** @type {[unknown, string][]} */
  const rules = [
    [
      !given.has('no-of-connection'),
      'forecast needs the number of clients that you expect, such as -n 20000',
    ],
    [
      values.channel[0] || isInStep,
      `forecast needs a steady load at a set pace, which the ${name} scenario is not; use capacity`,
    ],
    [values.restartAtMs[0], 'forecast cannot tell how a restart goes; drop --restart-at, or use capacity'],
    [target < fewest, `${formatNumber(target)} clients are too few to forecast this load; try them with run`],
    [
      most < fewest,
      `forecast needs ${FORECAST_COUNTS} different counts${hasRooms(load) ? ' of whole rooms' : ''}; raise --max-connections to ${fewest}`,
    ],
    [
      most < needed,
      `forecast reaches ${FORECAST_REACH} times as far as it tests; raise --max-connections to ${needed}, or lower -n`,
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) throw new UsageError(broken[1]);
  // It chooses which trials to profile, and a count that has failed has nothing more to tell it.
  Object.assign(values, { maxConnections: most, profile: false, abortOnFail: true, holdMs: 0 });
}
