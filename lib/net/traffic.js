import { EventCounts } from './event-counts.js';

/**
 * @typedef {object} Traffic what a shard's clients have received and sent, together, since the start
 * @property {number} pushes what the server sent unasked, in the protocol's own messages
 * @property {number} updates the pushes that say who is in a room
 * @property {number} updateBytes
 * @property {number} overheard the pushes that were for another client, or the echo of this one's own
 * @property {number} acknowledged the messages for one peer that the server has said it took
 * @property {number} unclaimed the messages that a protocol module did nothing with, while it had yet to deliver a kind
 * @property {string | null} unclaimedSample one that holds what a peer sent, as long as none of its kind is delivered
 * @property {EventCounts} events
 * @property {number} bytesRead
 * @property {number} bytesWritten
 * @property {number} upgrades clients that got from polling to WebSocket
 * @property {number} failedUpgrades
 */

/** @returns {Traffic} */
export function createTraffic() {
  return {
    pushes: 0,
    updates: 0,
    updateBytes: 0,
    overheard: 0,
    acknowledged: 0,
    unclaimed: 0,
    unclaimedSample: null,
    events: new EventCounts(),
    bytesRead: 0,
    bytesWritten: 0,
    upgrades: 0,
    failedUpgrades: 0,
  };
}
