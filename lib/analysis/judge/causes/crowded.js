/** Other programs kept the server from running. */
import { isCrowded } from '../limits.js';
import { percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'setup',
  explains: ['delay'],
  test: ({ period }) => isCrowded(period) && { starvedShare: period.starvedShare },
  action: () => ({ id: 'quiet-machine' }),
  words: ({ starvedShare }) => ({
    name: 'other programs on the machine',
    evidence: [
      `For ${percent(starvedShare)} of the time the server was ready to run while other programs had the cores.`,
    ],
    advice: 'Run it again on a machine where the server has a core to itself.',
  }),
};
