import { defineEasyrtcTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'broadcast',
  library: 'easyrtc',
  does: 'announces a change once, encoded once per room',
  givesUp: "acks, and the receiver's id, on room updates",
  parameters: {},
  delayMs: () => 0,
  rosters: 'right',
  reduces: ['roomUpdates'],
  ownsFanOut: true,
};

const tweak = defineEasyrtcTweak(meta, (server) => {
  server.dedupes = true;
  server.updates = 'shared';
});
export { tweak as default, tweak as 'module.exports' };
