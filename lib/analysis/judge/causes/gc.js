/** The server spends its time collecting garbage. */
import { adviseOnWork, describeOwner, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test: (_, { diagnosis }) => diagnosis?.cause === 'gc' && { diagnosis },
  action: () => ({ id: 'change-server' }),
  words({ diagnosis }) {
    const { gc, cpu } = diagnosis.time;
    return {
      name: 'garbage collection',
      evidence: [
        `In the profile, garbage collection took ${percent(gc / (cpu + gc))} of the server's CPU time.`,
        ...describeOwner(diagnosis, 'was set off by'),
      ],
      advice: adviseOnWork(
        diagnosis,
        'allocates less',
        'Send fewer or smaller messages, or spread the clients over more processes.',
      ),
    };
  },
};
