/** The server spends its time sending each change to everyone in a room. */
import { formatMs } from '../../../base/format.js';
import { measureEvents } from '../../measure/events.js';
import { FLOOD } from '../../rules.js';
import { describeFlood, findFlood } from '../flood.js';
import { isCrowded, isGeneratorLimited } from '../limits.js';
import { describeFunction, describeOwner, percent } from '../work.js';

/**
 * Bytes that grow faster than n² would swamp any client, so a generator at its limit does not excuse them.
 * @param {import('../problems.js').Symptom['period']} period
 * @param {import('../trial.js').ObservedTrial} trial
 */
function floodOfJoins({ name, toMs }, { stored }) {
  const flood = name === 'joining' && findFlood(measureEvents(stored, stored.phases.act));
  return flood && flood.isSteep && (1000 * flood.bytes) / toMs >= FLOOD.bytesPerSecond && flood;
}

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'cost'],
  test({ period }, trial) {
    const flood = floodOfJoins(period, trial);
    if (flood)
      return {
        flood,
        sender: trial.diagnosis?.functions.find(
          ({ owner, file }) => file && ['fan-out', 'own'].includes(owner),
        ),
      };
    const [{ diagnosis }, half] = [trial, trial.experiments['half-room']];
    if (isGeneratorLimited(period) || diagnosis?.cause === 'gc') return false;
    const shownBy = half?.periodName === period.name ? [half] : [];
    // Work that the user's own code does for each member of a room is that code's to change.
    const isFanOut =
      diagnosis?.owner === 'fan-out'
        ? !shownBy[0]?.isNo
        : shownBy[0]?.isYes && diagnosis?.owner !== 'own' && !isCrowded(period);
    return isFanOut && (!diagnosis || diagnosis.cause === 'cpu') && { diagnosis, shownBy };
  },
  action: () => ({ id: 'change-server' }),
  words({ diagnosis, flood, sender }) {
    if (flood)
      return {
        name: 'the fan-out',
        evidence: [
          ...describeFlood(flood),
          sender && `In the profile, most of that work starts in ${describeFunction(sender)}.`,
        ],
        advice: `Put only what has changed in "${flood.name}", and send the whole of it to the newcomer alone.`,
      };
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
