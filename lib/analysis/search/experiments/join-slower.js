/** The clients come at a steady rate: first too fast, to see what rate gets in, and then below that. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatNumber } from '../../../base/format.js';
import { wantsCore } from '../../judge/limits.js';
import { EXPERIMENT, LONGEST_ARRIVAL_MS } from '../../rules.js';

const SECONDS = EXPERIMENT.arrivalMs / 1000;

/** @type {(connections: number, rate: number) => import('../experiments.js').Change} */
const arrival = (connections, rate) => ({
  params: {
    connections: Math.floor(connections),
    rate: Number(rate.toPrecision(2)),
    concurrency: null,
    durationMs: null,
  },
  actors: 0,
});

/** @param {import('../../judge/trial.js').JudgedTrial} trial the joins a second that got in once refusals had begun */
function sustainedRate({ stored: { connections } }) {
  const starts = (/** @type {boolean} */ isIn) =>
    connections.filter(({ error }) => !error === isIn).map(({ startMs }) => startMs);
  const refused = starts(false);
  const fromMs = Math.min(...refused);
  const seconds = Math.floor((Math.max(...refused) - fromMs) / 1000);
  // Those who were on their way as the first was refused say nothing of a rate.
  const later = starts(true).filter((ms) => ms > fromMs && ms <= fromMs + 1000 * seconds);
  return later.some((ms) => ms > fromMs + 250) ? later.length / seconds : 0;
}

/** @type {import('../experiments.js').Experiment} */
export default {
  isEarly: true,
  applies: ({ trial }, { error, kind, cause }) =>
    error &&
    trial.failedJoins > 0 &&
    trial.figures.clients.joined > 0 &&
    ['cap', 'rate-limit', undefined].includes(cause?.id) &&
    // A busy server that answers too late has turned nobody away.
    (kind === 'error' || !wantsCore(trial.periods.join)),
  *run({ trial: { figures } }, most) {
    const { joined } = figures.clients;
    const many = Math.min(most, 8 * joined, joined + 1000);
    const fast = Math.min(
      many / SECONDS,
      Math.max(Number(figures.rates.joins.achieved), (2 * joined) / SECONDS),
    );
    const flood = yield arrival(many, fast);
    if (flood.failedJoins === 0) return;
    const rate = EXPERIMENT.ofTheRate * sustainedRate(flood) || Math.min(fast, joined / 2) / 2;
    const connections = Math.min(most, Math.max(1.5 * joined + 1, SECONDS * rate));
    if (connections / rate <= LONGEST_ARRIVAL_MS / 1000) yield arrival(connections, rate);
  },
  read(trials, { trial }) {
    const slow = trials[trials.length - 1];
    const { rate, connections } = slow.stored.params;
    const [before, admitted] = [trial, slow].map(({ figures }) => figures.clients.joined);
    const isYes = admitted === connections && admitted > before;
    return {
      ...{ isYes, rate, connections, admitted },
      limitPerSecond: trials.length > 1 ? sustainedRate(trials[0]) : 0,
      isSameCount: [trial, ...trials].every(
        ({ figures }) => Math.abs(figures.clients.joined - admitted) <= EXPERIMENT.sameCount * admitted,
      ),
      // A fresh server remembers nothing of the earlier clients, so what has changed is on our side.
      isShut:
        admitted === 0 &&
        slow.header.conditions.isFresh &&
        slow.figures.errors.some((error) => isOfClass(error, 'denied')),
      resume: isYes
        ? {
            params: { rate, concurrency: null },
            most: Math.floor((Number(rate) * LONGEST_ARRIVAL_MS) / 1000),
          }
        : undefined,
    };
  },
  answer({ isYes, rate, connections, admitted, limitPerSecond, isShut }) {
    if (isShut) return 'No: even a fresh server now refused the very credentials that it had taken before.';
    const pace = `at ${formatNumber(rate)} a second`;
    if (!isYes) return `No: ${pace}, ${formatNumber(admitted)} of ${formatNumber(connections)} got in.`;
    const limit = limitPerSecond
      ? ` At a faster arrival, the server let in about ${formatNumber(Math.round(limitPerSecond))} a second.`
      : '';
    return `Yes: ${pace}, all ${formatNumber(connections)} got in.${limit} The search went on at ${formatNumber(rate)} a second.`;
  },
};
