/** The server takes only so many connections. */
import { median } from 'simple-statistics';
import { isOfClass } from '../../../base/error-codes.js';
import { formatCount } from '../../../base/format.js';
import { isDirect } from '../../../plan/stored-flags.js';
import { crossingsOf } from '../../measure/metric.js';
import { CAP, SLOW_MS } from '../../rules.js';
import { JOIN_STEPS } from '../onset.js';

/** @type {import('../blame.js').CauseFile} */
export default {
  side: 'server',
  explains: ['error', 'delay'],
  test({ error }, trial) {
    const { 'join-slower': slower, 'let-some-leave': leaving } = trial.experiments;
    if (leaving && slower && (JOIN_STEPS.includes(String(error?.stage)) || error?.code === 'NO_PROGRESS'))
      return (
        leaving.isYes && {
          clients: slower.admitted,
          isDirect: isDirect(trial.header),
          shownBy: [slower, leaving],
        }
      );
    if (slower && !slower.isSameCount && !slower.isYes) return null;
    const { connections, params, drains, cutOffs } = trial.stored;
    const isTurnedAway = (/** @type {typeof error | (typeof connections)[number]['error']} */ each) =>
      each?.stage === 'connect' && isOfClass(each, 'turnedAway');
    if (!isTurnedAway(error)) return null;
    const joined = connections.filter((join) => !join.error);
    const refused = connections.filter((join) => join.error);
    const together = params.concurrency ?? Math.max(2, joined.length / 10);
    const linkMs = crossingsOf(trial, 'roundtrip') * (params.latencyMs ?? 0);
    // An overloaded server slows down before it fails. At a cap the last who get in are quick, everyone after them is
    // turned away, and those inside are still served.
    const first = refused.reduce((least, { index }) => Math.min(least, index), Infinity);
    const isCap =
      Math.min(joined.length, refused.length) >= CAP.fewestOnEachSide &&
      refused.every((join) => isTurnedAway(join.error) && join.index >= joined.length - 2 * together) &&
      2 * joined.filter(({ index }) => index > first).length <= refused.length &&
      median(joined.slice(-CAP.lastJoins).map(({ connectMs }) => connectMs ?? 0)) < SLOW_MS + linkMs &&
      drains.some(({ server }) => server !== 'unanswered') &&
      cutOffs.length === 0;
    return isCap && { clients: joined.length, isDirect: isDirect(trial.header) };
  },
  action: () => ({ id: 'change-server' }),
  words: ({ clients, isDirect }) => ({
    name: 'a cap on connections',
    evidence: [
      `Exactly ${formatCount(clients, 'client')} got in and were served while the rest were turned away, so this is a connection cap and not overload.`,
    ],
    advice: `Raise the server's limit on connections, or its limit on open files.${isDirect ? '' : ' In a proxy, raise maxconn for haproxy, or worker_connections for nginx, which counts two for each client.'}`,
  }),
};
