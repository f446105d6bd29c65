/** The server is slow once, when its first load finds it cold. */

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay'],
  test: (_, { experiments: { 'warm-up': again }, stored }) =>
    again?.isYes && !stored.warmUp && { shownBy: [again] },
  action: () => ({ id: 'change-server' }),
  words: () => ({
    name: 'a cold server',
    evidence: ['The server is slow only until it is warm.'],
    advice: 'Let the server do what its first clients set off, such as filling a cache, before it takes any.',
  }),
};
