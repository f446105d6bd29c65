import { defineEasyrtcTweak } from './internal/define.js';
import { Window } from './internal/window.js';
import { keepOrder } from './internal/messages.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'relay',
  library: 'easyrtc',
  does: 'encodes a room message once; with window=20ms, also writes in batches',
  givesUp:
    "acks, and the receiver's id, on room messages; messages and their senders' acks come up to a window late; a client that falls a backlog behind is disconnected",
  parameters: {
    window: {
      kind: 'duration',
      means: "how long a receiver's messages are collected",
      default: 0,
      least: 0,
      most: 86_400_000,
    },
    backlog: {
      kind: 'size',
      means: 'how much may wait for one receiver',
      default: 8 * 2 ** 20,
      least: 2 ** 17,
      most: 2 ** 32,
    },
  },
  delayMs: ({ window }) => window,
  rosters: 'right',
  reduces: ['messages'],
  ownsFanOut: false,
};

const tweak = defineEasyrtcTweak(meta, (server, { window, backlog }) => {
  if (!server.relays) keepOrder(server);
  server.relays = true;
  server.lineRules.window = window > 0 ? new Window(window) : null;
  server.lineRules.backlogBytes = backlog;
});
export { tweak as default, tweak as 'module.exports' };
