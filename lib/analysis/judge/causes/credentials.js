/** The server does not accept who the clients are. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'setup',
  explains: ['error'],
  test: ({ error }, { figures }) => isOfClass(error, 'denied') && figures.clients.joined === 0 && {},
  action: () => ({ id: 'change-setup' }),
  words: () => ({
    name: "the clients' credentials",
    evidence: ['Every client was refused, from the very first, so the load is not the reason.'],
  }),
};
