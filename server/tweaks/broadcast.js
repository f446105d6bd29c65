import { ownFanOut, sendDelta, trackMembership } from '../hooks/fan-out.js';
import dedupe from './dedupe.js';

/**
 * Sends each change to its room at once, encoded one time rather than once per recipient.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function broadcast(context) {
  ownFanOut(context.easyrtc, 'broadcast', (change) => {
    trackMembership(change);
    sendDelta(change.socket.to(change.channel), change.roomName, [[change.id, change.entry]]);
  });
  dedupe(context);
}
