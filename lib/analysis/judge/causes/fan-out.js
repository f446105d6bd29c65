/** The server spends its time sending each change to everyone in a room. */
import { formatMs } from '../../../base/format.js';
import { describeOwner, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test: (_, { diagnosis }) => diagnosis?.cause === 'cpu' && diagnosis.owner === 'fan-out' && { diagnosis },
  action: () => ({ id: 'change-server' }),
  words({ diagnosis }) {
    const { cpu, gc, durationMs } = diagnosis.time;
    return {
      name: 'the fan-out',
      evidence: [
        `In the profile, the server's event loop used the CPU for ${percent(cpu + gc)} of ${formatMs(durationMs)}.`,
        ...describeOwner(diagnosis, 'went to'),
      ],
      advice: 'Use smaller rooms, send less often, or send several changes in one message.',
    };
  },
};
