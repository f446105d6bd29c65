import { defineEasyrtcTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'no-roster',
  library: 'easyrtc',
  does: 'sends a newcomer no roster',
  givesUp: 'clients never learn who was there first, and a browser may hang up on those peers',
  parameters: {},
  delayMs: () => 0,
  rosters: 'partial',
  reduces: [],
  ownsFanOut: false,
};

const tweak = defineEasyrtcTweak(meta, (server) => {
  server.listsOnlySelf = true;
});
export { tweak as default, tweak as 'module.exports' };
