import { defineEasyrtcTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'dedupe',
  library: 'easyrtc',
  does: 'announces a login once (easyrtc already does)',
  givesUp: 'nothing',
  parameters: {},
  delayMs: () => 0,
  rosters: 'right',
  reduces: ['roomUpdates'],
  ownsFanOut: false,
};

const tweak = defineEasyrtcTweak(meta, (server) => {
  server.dedupes = true;
});
export { tweak as default, tweak as 'module.exports' };
