/** Where each client goes and when it starts. All of it follows from the client's index and the seed. */

const OBSERVERS = 32;

/**
 * @param {number} index
 * @param {number | null} roomSize
 * @param {string | null} room
 * @returns {string | null} null is the server's default room
 */
export function roomOf(index, roomSize, room) {
  return roomSize ? `${room ?? 'room'}-${Math.floor(index / roomSize) + 1}` : room;
}

/**
 * Whether an index belongs to a share. They are evenly spread from the first on, so the share holds, give or take one
 * client, in every room and at every count that a search or a ramp passes through.
 * @param {number} index
 * @param {number} share
 */
function isAmong(index, share) {
  const upTo = (/** @type {number} */ count) => Math.ceil(count * share - 1e-9);
  return upTo(index + 1) > upTo(index);
}

/** @type {(index: number, params: { senders: number | null }) => boolean} */
export const isSender = (index, { senders }) => senders === null || isAmong(index, senders);

/**
 * Whether a client is one of `--impaired`. They begin at the second, so that the first sender is not a slow one.
 * @type {(index: number, params: { impaired: number | null }) => boolean}
 */
export const isSlow = (index, { impaired }) => impaired !== null && index > 0 && isAmong(index - 1, impaired);

/**
 * A room stays on one shard when there are enough rooms, so that its messages are timed on one clock.
 * @param {number} index
 * @param {{ connections: number, roomSize: number | null }} params
 * @param {number} shards
 */
export function shardOf(index, { connections, roomSize }, shards) {
  const together = roomSize && connections >= roomSize * shards ? roomSize : 2;
  return Math.floor(index / together) % shards;
}

/**
 * The clients that keep a roster: an even spread that includes the first and the last.
 * @param {number} connections
 */
export function observersOf(connections) {
  return new Set(
    Array.from({ length: OBSERVERS }, (_, step) => Math.round((step * (connections - 1)) / (OBSERVERS - 1))),
  );
}

/**
 * Planned times, in milliseconds from the start, without end.
 * @param {object} pace
 * @param {string} pace.arrival `steady`, `poisson`, or `ramp`: from 0 up to the rate over `rampMs`, then steady
 * @param {number} pace.rate per second
 * @param {number} pace.rampMs
 * @param {() => number} pace.random
 * @param {number} [pace.phase] the share of one interval that passes before the first event
 * @returns {Generator<number, never>}
 */
export function* timetable({ arrival, rate, rampMs, random, phase = 0 }) {
  const intervalMs = 1000 / rate;
  for (let events = phase; ; events += arrival === 'poisson' ? -Math.log(1 - random()) : 1) {
    const steadyMs = events * intervalMs;
    if (arrival !== 'ramp') yield steadyMs;
    else yield steadyMs < rampMs / 2 ? Math.sqrt(2 * steadyMs * rampMs) : steadyMs + rampMs / 2;
  }
}
