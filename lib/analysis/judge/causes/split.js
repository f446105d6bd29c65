/** The clients of one room are served by processes that do not know of each other. */
import { formatCount, formatNumber } from '../../../base/format.js';
import { SPLIT, SPLIT_CHANCE } from '../../rules.js';
import { JOIN_STEPS } from '../onset.js';

/**
 * Overload and loss fail a pair now and then. A split gives each pair the same outcome every time.
 * @param {import('../trial.js').ObservedTrial} trial
 */
function ofPairs({ stored: { drains }, figures: { clients } }) {
  const [always, never, mixed, reached, missed] = /** @type {const} */ ([
    'always',
    'never',
    'mixed',
    'reached',
    'missed',
  ]).map((key) => drains.reduce((sum, { peers }) => sum + (peers?.[key] ?? 0), 0));
  const share = missed / (reached + missed);
  // Each pair's first try could have gone either way. Every later one had to agree with it.
  const chance = share ** (missed - never) * (1 - share) ** (reached - always);
  return clients.dropped === 0 && mixed === 0 && chance < SPLIT_CHANCE && { always, never };
}

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['missing', 'delay'],
  test({ kind, error }, trial) {
    if (kind === 'delay')
      return error?.code === 'TIMEOUT' && !JOIN_STEPS.includes(error.stage) && ofPairs(trial);
    const [{ connections, drains }, { messages }] = [trial.stored, trial.figures];
    /** @type {Map<string, number[]>} the size of the room as the server gave it to each newcomer */
    const rooms = new Map();
    for (const { room, roomSize } of connections)
      if (room && roomSize && !rooms.get(room)?.push(roomSize)) rooms.set(room, [roomSize]);
    const counts = { joins: 0, largest: 0, small: 0, smallOnce: 0 };
    for (const sizes of rooms.values()) {
      const largest = sizes.reduce((a, b) => Math.max(a, b));
      const half = Math.ceil(largest / 2);
      counts.joins += sizes.length;
      counts.largest += largest;
      counts.small += sizes.filter((size) => size <= half).length;
      counts.smallOnce += half;
    }
    if (rooms.size > 0)
      return (
        counts.largest > rooms.size &&
        counts.largest <= SPLIT.fullness * counts.joins &&
        counts.small > SPLIT.repeats * counts.smallOnce &&
        {}
      );

    // Loss by chance leaves every pair of clients some messages. A split leaves some pairs all, and the others none.
    const [pairs, heard] = /** @type {const} */ (['pairs', 'pairsHeard']).map((key) =>
      drains.reduce((sum, each) => sum + each[key], 0),
    );
    return (
      messages &&
      messages.lossRate > SPLIT.lossRate &&
      heard > 0 &&
      !drains.some(({ groupsOverlap }) => groupsOverlap) &&
      messages.delivered >= 2 * heard &&
      Math.abs(heard / pairs - (1 - messages.lossRate)) < SPLIT.tolerance &&
      {}
    );
  },
  action: () => ({ id: 'change-server' }),
  words: ({ always, never }) => ({
    name: 'a split room',
    evidence: [
      'The room is split between processes: the clients fall into groups that hear each other and nobody else.',
      never &&
        `${formatCount(always, 'pair')} connected at every try, ${formatNumber(never)} at none, and no pair only sometimes.`,
    ],
    advice: 'Send all clients of a room to one process, or let the processes share their rooms.',
  }),
};
