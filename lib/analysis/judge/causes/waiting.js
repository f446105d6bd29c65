/** The server keeps replies waiting while it has time to spare. */
import { formatMs } from '../../../base/format.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay'],
  test({ period, timer }, { diagnosis, experiments: { 'half-rate': half } }) {
    const shownBy = half?.periodName === period.name ? [half] : [];
    if (diagnosis?.cause === 'waiting') return { diagnosis, late: diagnosis.late, shownBy };
    return shownBy[0]?.isWaiting && { late: { name: timer ?? 'each message' }, shownBy };
  },
  action: () => ({ id: 'change-server' }),
  words: ({ diagnosis, late, shownBy: [half] }) => ({
    name: 'a wait in the server',
    evidence: [
      diagnosis
        ? `In the profile, the server is waiting and not working: ${late.name} ${late.ms === null ? 'went unanswered' : `took ${formatMs(late.ms)}`} while its event loop had time to spare.`
        : 'The server is waiting and not working: it had CPU to spare, and answered pings at once while its replies were late.',
    ],
    advice: `Shorten what ${late.name} waits for${half?.isYes === false ? '' : ', or let more of them wait side by side'}.`,
  }),
};
