/** The server limits how fast clients may come. */

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test: ({ error }) => error?.code === 'HTTP_429' && {},
  action: () => ({ id: 'change-server' }),
  words: () => ({
    name: 'a rate limit',
    evidence: ['The status 429 says that the clients came too fast.'],
    advice:
      "Raise the rate limit or exempt the tester's address, since all these clients share one. Or let them come more slowly, with --rate.",
  }),
};
