/** The server says that it has taken a message, and never passes it on. */
import { formatCount, formatMs, formatNumber } from '../../../base/format.js';
import { byShard } from '../../measure/resources.js';
import { DROPPED_AFTER_MS, SPLIT } from '../../rules.js';
import { JOIN_STEPS } from '../onset.js';

/** @typedef {import('../trial.js').ObservedTrial} ObservedTrial */

/** @param {ObservedTrial} trial of messages for one peer */
function ofSignals({ stored: { ticks }, figures: { relayed } }) {
  const shards = byShard(ticks).map((own) => {
    const last = own[own.length - 1];
    const since = own.find(({ pushes }) => pushes === last.pushes) ?? last;
    return { acknowledged: last.acknowledged ?? 0, silentMs: last.atMs - since.atMs };
  });
  const sent = shards.reduce((sum, { acknowledged }) => sum + acknowledged, 0);
  const silentMs = Math.min(...shards.map((each) => each.silentMs));
  const arrived = relayed ? relayed.messages - relayed.overheard : 0;
  return (
    arrived > 0 && sent > arrived && silentMs >= DROPPED_AFTER_MS && { sent, lost: sent - arrived, silentMs }
  );
}

/** @param {ObservedTrial} trial of messages for a room */
function ofBroadcasts({ stored: { drains }, figures: { messages, latencyMs }, sends }) {
  if (!messages?.lost || messages.delivered === 0 || latencyMs.ack?.count !== sends) return false;
  const [pairs, heard] = /** @type {const} */ (['pairs', 'pairsHeard']).map((key) =>
    drains.reduce((sum, each) => sum + each[key], 0),
  );
  // Where the pairs who heard nothing account for the whole loss, they may have no way to each other.
  const reachesAll = heard >= pairs || heard / pairs - (1 - messages.lossRate) >= SPLIT.tolerance;
  const silentMs = Math.max(...drains.map(({ waitedMs }) => waitedMs));
  return reachesAll && { sent: sends, lost: messages.lost, silentMs };
}

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['delay', 'missing'],
  test({ kind, error, value }, trial) {
    const { clients, messages, status } = trial.figures;
    const isSettled = status === 'complete' && trial.stored.drains.every(({ server }) => server === 'quiet');
    // What was sent to a client that had gone is no fault of the relay.
    if (!isSettled || clients.dropped > 0) return false;
    if (kind === 'missing') return value === messages?.lost && ofBroadcasts(trial);
    return error?.code === 'TIMEOUT' && !JOIN_STEPS.includes(error.stage) && ofSignals(trial);
  },
  action: () => ({ id: 'change-server' }),
  words: ({ sent, lost, silentMs }) => ({
    name: 'dropped messages',
    evidence: [
      `The server acknowledged ${formatCount(sent, 'message')}, and ${formatNumber(lost)} of their deliveries never came.`,
      `The clients stayed connected and waited ${formatMs(silentMs)} more, and the server had stopped sending, so they were not in a queue.`,
    ],
    advice:
      'Look in the server and its log for what discards a message after accepting it, such as a rate limiter or a volatile emit. Raise that limit, or refuse the message so that its sender knows.',
  }),
};
