/** Rooms of half the size, with the same clients and rate. Fan-out then costs half, and other work the same. */
import { formatMs, formatNumber } from '../../../base/format.js';
import { wantsCore } from '../../judge/limits.js';
import { costsOf } from '../../measure/costs.js';
import { EXPERIMENT, LEVEL } from '../../rules.js';

/** @param {import('../../../public.js').Params} params */
const roomOf = ({ roomSize, connections }) => Math.min(roomSize ?? connections, connections);

/** @type {import('../experiments.js').Experiment} */
export default {
  applies: ({ trial, period }, { kind }) =>
    kind === 'delay' &&
    wantsCore(trial.periods[period]) &&
    trial.header.protocol.has.includes('rooms') &&
    roomOf(trial.stored.params) >= 4 &&
    !trial.stored.params.channel,
  *run({
    trial: {
      stored: { params },
    },
    period,
  }) {
    const roomSize = Math.ceil(roomOf(params) / 2);
    yield period === 'join'
      ? { params: { roomSize, durationMs: null }, actors: 0 }
      : { params: { roomSize } };
  },
  read([half], { trial, period }) {
    const [before, after] = [trial, half].map(
      (each) => costsOf(each)[period === 'join' ? 'cpuMsPerJoin' : 'cpuMsPerSend'],
    );
    if (!before || !after || half.figures.errors.length > 0) return null;
    return {
      isYes: before >= EXPERIMENT.ratio * after,
      isNo: before < LEVEL * after,
      before,
      after,
      period,
      rooms: [trial, half].map(({ stored }) => roomOf(stored.params)),
    };
  },
  answer: ({ isYes, isNo, before, after, period, rooms }) =>
    `${isYes ? 'Yes' : isNo ? 'No' : 'A little'}: each ${period === 'join' ? 'join' : 'message'} cost the server ${formatMs(before)} of CPU in rooms of ${formatNumber(rooms[0])}, and ${formatMs(after)} in rooms of ${formatNumber(rooms[1])}.`,
};
