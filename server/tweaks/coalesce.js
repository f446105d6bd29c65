import { ownFanOut, sendDelta, trackMembership } from '../hooks/fan-out.js';
import { shareRosters } from '../hooks/shared-roster.js';
import dedupe from './dedupe.js';

/**
 * Collects a room's changes for `options.window` milliseconds, and sends them as one update, encoded once.
 * The roster that newcomers get is encoded once too.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function coalesce(context) {
  const { easyrtc, io, options: { window = 100 } = {} } = context;
  /** @type {Map<string, { roomName: string, entries: Map<string, any>, timer: NodeJS.Timeout }>} by channel */
  const batches = new Map();

  /** @param {string} channel */
  function flush(channel) {
    const batch = batches.get(channel);
    if (!batch) return;
    batches.delete(channel);
    clearTimeout(batch.timer);
    sendDelta(io.to(channel), batch.roomName, batch.entries);
  }

  const updateRoster = shareRosters(context);
  ownFanOut(easyrtc, 'coalesce', (change) => {
    const { channel, roomName, id, entry } = change;
    const queued = batches.get(channel)?.entries.get(id);
    // Clients merge an update into the entry they have, so one message cannot say "left and came back" or
    // "set its fields and cleared them".
    if (entry && (queued === null || (change.hasFields && queued?.apiField && !entry.apiField)))
      flush(channel);
    trackMembership(change);
    updateRoster(change);

    const batch = batches.get(channel) ?? {
      roomName,
      entries: new Map(),
      timer: setTimeout(flush, window, channel),
    };
    batches.set(channel, batch);
    batch.entries.set(id, entry && { ...batch.entries.get(id), ...entry });
  });
  dedupe(context);
}
