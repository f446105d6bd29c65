/** The impaired link that was asked for passes the limit by itself. */
import { formatMs } from '../../../base/format.js';
import { linkShareOf } from '../../measure/metric.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'network',
  explains: ['delay'],
  test({ timer, limit, threshold }, trial) {
    if (!timer || !limit) return null;
    const linkMs = linkShareOf(trial, timer);
    return linkMs >= limit && { linkMs, limitMs: limit, name: threshold?.name ?? `${timer}.p95` };
  },
  action({ linkMs, limitMs, name }, { thresholds }) {
    const others = thresholds.filter((each) => each.name !== name).map(({ expression }) => expression);
    return {
      id: 'allow-for-link',
      changes: { threshold: [...others, `${name}<${Math.ceil(linkMs + limitMs)}ms`] },
    };
  },
  words: ({ linkMs, limitMs }) => ({
    name: 'the impaired link',
    evidence: [
      `The link that was asked for takes ${formatMs(linkMs)} of that by itself, so no server could stay under ${formatMs(limitMs)}.`,
    ],
    advice: `Give a --threshold that allows for the link, such as ${formatMs(linkMs + limitMs)}.`,
  }),
};
