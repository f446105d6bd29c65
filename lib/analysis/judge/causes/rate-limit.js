/** The server limits how fast clients may come. */
import { JOIN_STEPS } from '../onset.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test({ error }, { experiments, stored }) {
    // A refusal at the slower rate has another reason.
    const slower =
      stored.params.rate === experiments['join-slower']?.rate ? undefined : experiments['join-slower'];
    if (!JOIN_STEPS.includes(String(error?.stage))) return null;
    // Servers answer 429 at a cap too. There nobody gets in later, unless somebody has left.
    const firstMs = stored.connections.find((join) => join.error)?.endMs ?? Infinity;
    const isNoCap =
      experiments['let-some-leave']?.isYes === false ||
      stored.connections.some((join) => !join.error && join.startMs > firstMs);
    const isTold = error?.code === 'HTTP_429' && isNoCap;
    return (isTold || slower?.isYes) && { isTold, shownBy: [slower, experiments['let-some-leave']] };
  },
  action: ({ shownBy: [slower] }) => (slower ? { id: 'change-server' } : null),
  words: ({ isTold }) => ({
    name: 'a rate limit',
    evidence: [isTold && 'The status 429 says that the clients came too fast.'],
    advice:
      "If real clients come that fast, raise the rate limit. If it counts by address, exempt the tester's, which all these clients share.",
  }),
};
