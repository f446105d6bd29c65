/** The clients and the server do not speak the same language. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'setup',
  explains: ['error'],
  test: ({ error }, { figures }) => isOfClass(error, 'mismatch') && figures.clients.joined === 0 && {},
  action: () => ({ id: 'change-setup' }),
  words: () => ({
    name: 'a mismatch of protocols',
    evidence: [
      'The server took the connection, and not even one client got in. Either it speaks another protocol than these clients, or its login never answers.',
    ],
  }),
};
