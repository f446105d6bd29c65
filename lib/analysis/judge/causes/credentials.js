/** The server does not accept who the clients are. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'setup',
  explains: ['error'],
  test({ error }, { figures, experiments: { 'join-slower': slower } }) {
    if (slower) return slower.isShut && { shownBy: [slower] };
    return isOfClass(error, 'denied') && figures.clients.joined === 0 && {};
  },
  action: () => ({ id: 'change-setup' }),
  words: ({ shownBy }) => ({
    name: "the clients' credentials",
    evidence: [!shownBy && 'Every client was refused, from the very first, so the load is not the reason.'],
    advice: shownBy && 'Give credentials that outlast the run, or one for each client with --users.',
  }),
};
