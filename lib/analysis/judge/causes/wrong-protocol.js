/** The clients and the server do not speak the same language. */
import { isOfClass } from '../../../base/error-codes.js';
import { formatCount } from '../../../base/format.js';
import { byShard } from '../../measure/resources.js';
import { JOIN_STEPS } from '../onset.js';

/**
 * A shard has a sample only while it has seen a peer's message arrive, and the module deliver none of that kind.
 * @param {import('../trial.js').ObservedTrial} trial
 */
function ofUnclaimed({ stored: { ticks } }) {
  const finals = byShard(ticks).map((own) => own[own.length - 1]);
  const sample = finals.find(({ unclaimedSample }) => unclaimedSample)?.unclaimedSample;
  return sample && { sample, unclaimed: finals.reduce((sum, { unclaimed = 0 }) => sum + unclaimed, 0) };
}

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'setup',
  explains: ['error', 'missing', 'delay'],
  test({ kind, error, value }, trial) {
    const { clients, messages } = trial.figures;
    if (kind === 'error')
      return isOfClass(error, 'mismatch') && clients.joined === 0 && { stage: error?.stage };
    const isUndelivered =
      kind === 'missing'
        ? value === messages?.lost || value === messages?.lossRate
        : error?.code === 'TIMEOUT' && !JOIN_STEPS.includes(error.stage);
    return isUndelivered && ofUnclaimed(trial);
  },
  action: () => ({ id: 'change-setup' }),
  words: ({ sample, unclaimed, stage }) =>
    sample
      ? {
          name: 'a protocol module that does not deliver what arrives',
          evidence: [
            `The clients received ${formatCount(unclaimed, 'message')} that the protocol module did not deliver in a form that the scenario can use.`,
            `The server did pass on what a client sent, as in this one: ${sample}`,
          ],
          advice:
            'Mend the protocol module: its receive must call connection.deliver with the kind that was sent, and with the data or its stamp. The fourth parameter of receive has all the arguments of a message, as docs/protocols.md shows.',
        }
      : {
          name: 'a mismatch of protocols',
          evidence: [
            stage === 'rehearsal'
              ? 'No load was made, since it would not have been the load of the app.'
              : 'The server took the connection, and not even one client got in. Either it speaks another protocol than these clients, or its login never answers.',
          ],
        },
};
