import { defineEasyrtcTweak } from './internal/define.js';
import { Window } from './internal/window.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'coalesce',
  library: 'easyrtc',
  does: "batches a room's changes over window=100ms, encoded once",
  givesUp: "acks, and the receiver's id, on room updates; peers learn of a change up to a window late",
  parameters: {
    window: {
      kind: 'duration',
      means: 'how long changes are collected',
      default: 100,
      least: 0,
      most: 86_400_000,
    },
  },
  delayMs: ({ window }) => window,
  rosters: 'right',
  reduces: ['roomUpdates'],
  ownsFanOut: true,
};

const tweak = defineEasyrtcTweak(meta, (server, { window }) => {
  server.dedupes = true;
  server.updates = 'shared';
  server.updateWindow = new Window(window);
  server.cachesLists = true;
});
export { tweak as default, tweak as 'module.exports' };
