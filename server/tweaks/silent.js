import { ownFanOut } from '../hooks/fan-out.js';

/**
 * Sends no room updates. A client knows who was there when it joined, and nothing after.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function silent({ easyrtc }) {
  ownFanOut(easyrtc, 'silent', () => {});
}
