/** The generator gave out, and the server had not. */
import { isGeneratorLimited, isServerBusy } from '../limits.js';
import { relieveTester } from '../remedy.js';
import { percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'tester',
  explains: ['delay'],
  test({ period }, trial) {
    const most = (/** @type {'busyShare' | 'blockedShare'} */ share) =>
      Math.max(...period.generators.map((each) => each[share]));
    return (
      isGeneratorLimited(period) &&
      !isServerBusy(period) && {
        busy: most('busyShare'),
        blocked: most('blockedShare'),
        serverCores: period.serverCores,
        remedy: relieveTester(trial, period),
      }
    );
  },
  action: ({ remedy }) => remedy,
  words: ({ busy, blocked, serverCores, remedy }) => ({
    name: 'the tester',
    evidence: [
      `The generator gave out: its event loop was busy ${percent(busy)} and blocked ${percent(blocked)} of the time, so times and rates reflect the tester.`,
      serverCores !== null && `The server used ${percent(serverCores)} of a core meanwhile.`,
    ],
    advice: remedy.changes
      ? 'Give the tester more processes, with --workers.'
      : 'Give the tester a machine of its own, or several with --redis.',
  }),
};
