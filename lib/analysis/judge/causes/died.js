/** The server's process ended. */
import { isOfClass } from '../../../base/error-codes.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test: ({ error }, { stored, header }) =>
    stored.end?.failure?.code === 'SERVER_DIED' &&
    (isOfClass(error, 'hungUp') || ['SERVER_DIED', 'ECONNREFUSED'].includes(String(error?.code))) && {
      log: header.conditions.isFresh && `logs/server-${stored.trial}.log`,
    },
  action: () => ({ id: 'change-server' }),
  words: ({ log }) => ({
    name: 'the end of the server',
    evidence: ["The server's process ended during this trial, which cuts every connection."],
    advice: `Find out from ${log || 'its log'} why it ended, and mend that.`,
  }),
};
