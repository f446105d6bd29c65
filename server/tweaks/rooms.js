import { defineEasyrtcTweak } from './internal/define.js';
import { translateRequests } from './internal/parts.js';

/** @type {import('./tweak.js').TweakMeta} */
export const meta = {
  name: 'rooms',
  library: 'easyrtc',
  does: 'spreads each room over parts of size=10',
  givesUp: "clients see and hear only their own part of a room, under the part's name",
  parameters: {
    size: { kind: 'count', means: 'how many clients a part holds', default: 10, least: 1, most: 1_000_000 },
  },
  delayMs: () => 0,
  rosters: 'split',
  reduces: ['roomUpdates', 'messages'],
  ownsFanOut: false,
};

const tweak = defineEasyrtcTweak(meta, (server, { size }) => {
  if (!server.partSize) translateRequests(server);
  server.partSize = size;
});
export { tweak as default, tweak as 'module.exports' };
