/** The tester itself stood still, as when a laptop sleeps. */
import { formatMs } from '../../../base/format.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'tester',
  explains: ['delay'],
  test: (_, { stored: { end } }) => end?.suspendedMs && { suspendedMs: end.suspendedMs },
  action: () => ({ id: 'run-again' }),
  words: ({ suspendedMs }) => ({
    name: 'a suspension of the tester',
    evidence: [
      `The tester itself was suspended for ${formatMs(suspendedMs)}, so this says nothing about the server.`,
    ],
    advice: 'Keep the machine awake, and run it again.',
  }),
};
