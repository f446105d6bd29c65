/** The server's process ended. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test: ({ error }, { stored }) =>
    stored.end?.failure?.code === 'SERVER_DIED' &&
    (isOfClass(error, 'hungUp') || ['SERVER_DIED', 'ECONNREFUSED'].includes(String(error?.code))) &&
    {},
  action: () => ({ id: 'change-server' }),
  words: () => ({
    name: 'the end of the server',
    evidence: ["The server's process ended during this trial, which cuts every connection."],
    advice:
      'Find out from its log why it ended, and mend that. The log is in logs/ if signalbench started the server.',
  }),
};
