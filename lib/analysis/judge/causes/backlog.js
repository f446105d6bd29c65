/** The server sends faster than its clients can read, and keeps the rest in memory. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatBytes } from '../../../base/format.js';
import { isGeneratorLimited } from '../limits.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'growth', 'error'],
  // A generator at its limit is a slow reader of our own making.
  test: ({ period, error }, { climbs: { queue }, figures, experiments }) =>
    queue &&
    (!error || error.stage === 'stay' || isOfClass(error, 'late')) &&
    period.name === 'acting' &&
    !isGeneratorLimited(period) && {
      ...queue,
      peak: figures.server.peakQueuedBytes,
      shownBy: [experiments['no-slow-clients']],
    },
  action: () => ({ id: 'change-server' }),
  words: ({ perSecond, peak }) => ({
    name: 'a backlog of unsent messages',
    evidence: [
      `The bytes that waited in the server for their clients grew by ${formatBytes(perSecond)} a second, to ${formatBytes(peak)}. It sends faster than they can read.`,
    ],
    advice:
      "Check a socket's bufferedAmount before each send, and drop, merge or disconnect when a client falls behind.",
  }),
};
