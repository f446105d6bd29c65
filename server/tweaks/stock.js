import { defineTweak } from './internal/define.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'stock',
  library: null,
  does: 'the server as shipped',
  givesUp: 'nothing',
  parameters: {},
  delayMs: () => 0,
  rosters: 'right',
  reduces: [],
  ownsFanOut: false,
};

const tweak = defineTweak(meta, null);
export { tweak as default, tweak as 'module.exports' };
