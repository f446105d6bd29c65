import { defineEasyrtcTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'silent',
  library: 'easyrtc',
  does: 'sends no room updates',
  givesUp: 'rosters go stale, and a browser may hang up on a peer that it does not know',
  parameters: {},
  delayMs: () => 0,
  rosters: 'stale',
  reduces: ['roomUpdates'],
  ownsFanOut: true,
};

const tweak = defineEasyrtcTweak(meta, (server) => {
  server.updates = 'none';
});
export { tweak as default, tweak as 'module.exports' };
