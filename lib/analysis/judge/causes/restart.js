/** Another process took the server's place. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatMs } from '../../../base/format.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test({ error }, { stored }) {
    const known = stored.samples.filter(({ cpuSeconds }) => cpuSeconds !== null);
    const reset = known.find(({ cpuSeconds }, at) => Number(cpuSeconds) < Number(known[at - 1]?.cpuSeconds));
    return isOfClass(error, 'hungUp') && !stored.restart && reset && { atMs: reset.atMs };
  },
  action: () => ({ id: 'change-server' }),
  words: ({ atMs }) => ({
    name: 'a restart of the server',
    evidence: [
      `The server's count of CPU time started again ${formatMs(atMs)} into the trial, so one of its processes was replaced.`,
    ],
    advice: 'Find out from the logs of the server and of its supervisor why it restarted.',
  }),
};
