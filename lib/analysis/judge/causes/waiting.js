/** The server keeps replies waiting while its event loop is idle. */
import { formatMs } from '../../../base/format.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay'],
  test: (_, { diagnosis }) => diagnosis?.cause === 'waiting' && { diagnosis },
  action: () => ({ id: 'change-server' }),
  words: ({ diagnosis: { late } }) => ({
    name: 'a wait in the server',
    evidence: [
      `In the profile, the server is waiting and not working: ${late.name} ${late.ms === null ? 'went unanswered' : `took ${formatMs(late.ms)}`} while its event loop had time to spare.`,
    ],
    advice: `Shorten what ${late.name} waits for, or let more of them wait side by side.`,
  }),
};
