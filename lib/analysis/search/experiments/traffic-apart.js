/** Slow joins end a search before the traffic is put to the test. Here the clients join in turn, and more each time. */
import { formatCount } from '../../../base/format.js';
import { isFailure } from '../../judge/problems.js';
import { LONGEST_ARRIVAL_MS } from '../../rules.js';

const MOST_TRIALS = 3;

/** @param {import('../../judge/trial.js').JudgedTrial} trial */
const ofTraffic = ({ problems }) =>
  problems.find(
    (problem) =>
      (isFailure(problem) || problem.id === 'climbing') &&
      problem.period.name === 'acting' &&
      problem.kind !== 'other',
  );

/** @type {import('../experiments.js').Experiment} */
export default {
  applies: ({ trial, period }, { kind }) => kind === 'delay' && period === 'join' && trial.sends > 0,
  *run({ trial: { figures, header } }, most) {
    const reach = Math.min(
      most,
      Math.floor((Number(figures.rates.joins.achieved) * LONGEST_ARRIVAL_MS) / 1000),
    );
    let connections = Math.min(
      reach,
      Math.max(header.variants[0].connections, 2 * figures.params.connections),
    );
    for (let left = MOST_TRIALS; left > 0 && connections > figures.params.connections; left--) {
      const trial = yield { params: { connections }, isProfiled: true };
      if (ofTraffic(trial) || connections === reach || trial.periods.join.toMs > LONGEST_ARRIVAL_MS / 2)
        return;
      connections = Math.min(reach, 2 * connections);
    }
  },
  read(trials) {
    const trial = trials[trials.length - 1];
    const problem = ofTraffic(trial);
    if (trial.figures.status !== 'complete' || trial.isTesterLimited) return null;
    return { isYes: Boolean(problem), problem, trial, clients: trial.figures.clients.joined };
  },
  answer: ({ isYes, clients }) =>
    `${isYes ? 'Yes' : 'No'}: once ${formatCount(clients, 'client')} were in, however slowly, their traffic ${isYes ? 'failed too' : 'met the thresholds'}.`,
};
