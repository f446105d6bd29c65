/** Something cuts off connections that are silent for too long. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatMs } from '../../../base/format.js';
import { isDirect } from '../../../plan/stored-flags.js';
import { SAME_SILENCE } from '../../rules.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error'],
  test({ error }, { stored, header }) {
    const repeated = stored.cutOffs.find(
      ({ silenceMs, repeatedAfterMs }) =>
        repeatedAfterMs &&
        Math.abs(repeatedAfterMs - silenceMs) < SAME_SILENCE.share * silenceMs + SAME_SILENCE.ms,
    );
    return (
      error?.stage === 'stay' &&
      isOfClass(error, 'hungUp') &&
      repeated && { silenceMs: repeated.repeatedAfterMs, isDirect: isDirect(header) }
    );
  },
  action: () => ({ id: 'change-server' }),
  words: ({ silenceMs, isDirect }) => ({
    name: 'an idle timeout',
    evidence: [
      `They were cut off after ${formatMs(100 * Math.round(silenceMs / 100))} of silence, and so was a new connection that stayed silent. This is an idle timeout, and the server is alive.`,
    ],
    advice: `Set the idle timeout above the interval of the heartbeats.${isDirect ? '' : ' In a proxy, that is proxy_read_timeout for nginx and timeout tunnel for haproxy.'}`,
  }),
};
