/** The server stopped answering altogether. */

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay'],
  test: ({ error }, { stored }) => error && stored.drains.some(({ server }) => server === 'unanswered') && {},
  action: () => ({ id: 'change-server' }),
  words: () => ({
    name: 'a frozen server',
    evidence: ['The server did not answer a ping either, so it has frozen.'],
    advice: 'Look for an endless loop, a blocking call or a stopped process.',
  }),
};
