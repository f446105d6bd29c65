/** The server spends its time sending each change to everyone in a room. */
import { formatMs } from '../../../base/format.js';
import { describeOwner, percent } from '../work.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ period }, { diagnosis, experiments: { 'half-room': half } }) {
    const shownBy = half?.periodName === period.name ? [half] : [];
    if (diagnosis?.cause === 'cpu' && diagnosis.owner === 'fan-out' && shownBy[0]?.isYes !== false)
      return { diagnosis, shownBy };
    // Work that the user's own code does for each member of a room is that code's to change.
    return shownBy[0]?.isYes && diagnosis?.owner !== 'own' && { shownBy };
  },
  action: () => ({ id: 'change-server' }),
  words({ diagnosis }) {
    const advice = 'Use smaller rooms, send less often, or send several changes in one message.';
    if (!diagnosis)
      return {
        name: 'the fan-out',
        evidence: ['The server was busy sending each change to everyone in a room.'],
        advice,
      };
    const { cpu, gc, durationMs } = diagnosis.time;
    return {
      name: 'the fan-out',
      evidence: [
        `In the profile, the server's event loop used the CPU for ${percent(cpu + gc)} of ${formatMs(durationMs)}.`,
        ...describeOwner(diagnosis, 'went to'),
      ],
      advice,
    };
  },
};
