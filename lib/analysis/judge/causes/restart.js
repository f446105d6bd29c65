/** Another process took the server's place. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatMs } from '../../../base/format.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test({ error }, { stored }) {
    const known = stored.samples.filter(({ cpuSeconds }) => cpuSeconds !== null);
    const reset = known.find(({ cpuSeconds, byProcess, atMs }, at) => {
      const before = known[at - 1];
      const isGone = (/** @type {{ pid: number }} */ old) => byProcess?.every(({ pid }) => pid !== old.pid);
      // Who serves the clients is settled only once they are there.
      const isReplaced =
        before?.online > 0 && atMs <= Number(stored.phases.end) && before.byProcess?.some(isGone);
      return isReplaced || Number(cpuSeconds) < Number(before?.cpuSeconds);
    });
    return isOfClass(error, 'hungUp') && !stored.restart && reset && { atMs: reset.atMs };
  },
  action: () => ({ id: 'change-server' }),
  words: ({ atMs }) => ({
    name: 'a restart of the server',
    evidence: [`One of the server's processes ended or was replaced, ${formatMs(atMs)} into the trial.`],
    advice: 'Find out from the logs of the server and of its supervisor why it restarted.',
  }),
};
