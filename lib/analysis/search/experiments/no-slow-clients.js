/** The same load with nobody behind the bad link. */
import { formatCount } from '../../../base/format.js';
import { passes } from '../evidence.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  isEarly: true,
  applies: ({ trial, period }) => trial.figures.impaired?.clients && period === 'act',
  *run() {
    yield { params: { impaired: 0 } };
  },
  read: ([without], { trial }) =>
    without.isTesterLimited
      ? null
      : { isYes: passes(without), slow: trial.figures.impaired?.clients, all: trial.figures.clients.joined },
  answer: ({ isYes, slow, all }) =>
    `${isYes ? 'Yes' : 'No'}: ${formatCount(all, 'client')} failed when ${slow} of them ${slow === 1 ? 'was' : 'were'} slow, and ${isYes ? 'passed' : 'failed too'} when none was.`,
};
