/** Half the messages, or half the joins at once. A queue then runs dry, and a fixed wait stays as long as it was. */
import { formatMs, formatNumber } from '../../../base/format.js';
import { isCrowded, wantsCore } from '../../judge/limits.js';
import { EXPERIMENT, NOTICEABLE_MS, SERVER_CORES } from '../../rules.js';
import { slowestIn } from '../evidence.js';

/** @type {import('../experiments.js').Experiment} */
export default {
  applies(
    {
      trial: {
        periods,
        stored: { params },
      },
      period,
    },
    { kind },
  ) {
    return (
      kind === 'delay' &&
      !wantsCore(periods[period]) &&
      (period === 'act' ? params.messageRate : params.rate || Number(params.concurrency) > 1)
    );
  },
  *run({
    trial: {
      stored: {
        params: { messageRate, rate, concurrency, connections },
      },
    },
    period,
  }) {
    if (period === 'act') yield { params: { messageRate: Number(messageRate) / 2 } };
    else
      yield {
        params: {
          durationMs: null,
          rate: rate && rate / 2,
          concurrency: concurrency && Math.ceil(Math.min(concurrency, connections) / 2),
        },
        actors: 0,
      };
  },
  read([half], { trial, period }) {
    const [before, after] = [trial, half].map((each) => slowestIn(each, period));
    if (!before || !after) return null;
    const { serverCores, pingMs, pingsWithin } = trial.periods[period];
    const { rates, messages } = trial.figures;
    // A queue serves what was sent at its own pace, and so takes longer by the last message's wait.
    const sent = Number(rates.messages.asked) * Number(trial.stored.params.durationMs);
    return {
      ...{ isYes: before.p95 >= EXPERIMENT.ratio * after.p95, before, after },
      perSecond:
        period === 'join'
          ? rates.joins.achieved
          : messages && trial.climbs.latency && !messages.queued && !trial.hasSkipped
            ? sent / (Number(trial.stored.params.durationMs) + before.max)
            : null,
      isWaiting:
        serverCores !== null &&
        serverCores < SERVER_CORES.fullIfLate &&
        !isCrowded(trial.periods[period]) &&
        before.p95 >= NOTICEABLE_MS &&
        pingsWithin >= EXPERIMENT.fewestPings &&
        Number(pingMs?.p95) < before.p95 / 4,
    };
  },
  answer({ isYes, before, after, perSecond }) {
    const course = `the p95 of ${before.timer} went from ${formatMs(before.p95)} to ${formatMs(after.p95)}`;
    return isYes
      ? `Yes: ${course}, so it is a queue${perSecond ? `, which serves about ${formatNumber(Math.round(perSecond))} a second` : ''}.`
      : `No: ${course}, so the delay does not come from a queue.`;
  },
};
