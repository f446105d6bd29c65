import { defineTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'dedupe',
  does: 'announces a login once (easyrtc already does)',
  givesUp: 'nothing',
  parameters: {},
  delayMs: () => 0,
  rosters: 'right',
  reduces: ['roomUpdates'],
  ownsFanOut: false,
};

const tweak = defineTweak(meta, (server) => {
  server.dedupes = true;
});
export { tweak as default, tweak as 'module.exports' };
