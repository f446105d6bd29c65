/** The server stopped answering altogether. */
import { adviseOnWork, describeOwner, ownCulprit } from '../work.js';

const LOOK = 'Look for an endless loop, a blocking call or a stopped process.';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay'],
  test: ({ error }, { stored, diagnosis }) =>
    error &&
    stored.drains.some(({ server }) => server === 'unanswered') && {
      diagnosis: diagnosis && ownCulprit(diagnosis) ? diagnosis : null,
    },
  action: () => ({ id: 'change-server' }),
  words: ({ diagnosis }) => ({
    name: 'a frozen server',
    evidence: [
      'The server did not answer a ping either, so it has frozen.',
      ...(diagnosis
        ? ['The profile shows where its event loop was held.', ...describeOwner(diagnosis, 'was in')]
        : []),
    ],
    advice: diagnosis ? adviseOnWork(diagnosis, 'always returns', LOOK) : LOOK,
  }),
};
