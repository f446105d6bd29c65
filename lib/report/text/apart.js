/** Slow clients, lossy messages and a restart, in words. */
import { sumApart } from '../../analysis/measure/apart.js';
import { STORM_MS } from '../../analysis/rules.js';
import { formatBytes, formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { note } from './sentences.js';

/** @typedef {import('./notes.js').Rule} Rule */

/** @param {import('../../analysis/measure/trial.js').MeasuredTrial} trial */
export function describeFailedReturns({ stored, figures: { restart } }) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { stage, message, count } of sumApart(stored, 'outage').errors)
    if (stage === 'connect' || stage === 'auth') counts.set(message, (counts.get(message) ?? 0) + count);
  const [message] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
  return (
    restart?.failedWhenUp &&
    `${formatCount(restart.failedWhenUp, 'attempt')} failed although the server was up${message ? `, most often because ${message}` : ''}.`
  );
}

/** @type {Rule} */
function restarted({ trial: { figures } }) {
  const { downMs, recoveryMs, stormMs, clients, returned, attempts } = figures.restart ?? {};
  if (!downMs) return [];
  const tries = formatCount(Number(attempts), 'attempt');
  const rooms =
    figures.rosters && !figures.params.stages && !figures.params.stayMs ? ' and the rooms were right' : '';
  return note(
    'restart',
    `The restart kept the server down for ${formatMs(downMs)}.`,
    recoveryMs === null
      ? `${formatNumber(returned)} of ${formatCount(Number(clients), 'client')} came back, in ${tries}${returned === clients ? ', but their rooms never came right' : ''}.`
      : `After ${formatMs(recoveryMs)} and ${tries}, all ${formatCount(Number(clients), 'client')} were back${rooms}.`,
    stormMs != null &&
      stormMs <= STORM_MS &&
      `The server kept up: everyone was in ${formatMs(stormMs)} after the last pause between attempts had ended.`,
  );
}

/** @type {Rule} */
function slowClients({ trial: { figures } }) {
  const { impaired, latencyMs, server } = figures;
  if (!impaired) return [];
  if (impaired.clients === 0)
    return note('impaired', 'There were too few clients for a slow one among them.');
  const timer = ['delivery', 'call', 'roundtrip'].find((name) => impaired.latencyMs[name] && latencyMs[name]);
  return note(
    'impaired',
    `${formatNumber(impaired.clients)} of the clients ${impaired.clients === 1 ? 'was' : 'were'} slow, and all other figures are of the rest.`,
    timer &&
      `The p95 of ${timer} was ${formatMs(impaired.latencyMs[timer].p95)} where a slow client took part, and ${formatMs(latencyMs[timer]?.p95)} among the rest.`,
    impaired.messages &&
      `Of the ${formatNumber(impaired.messages.expected)} deliveries to or from a slow client, ${formatNumber(impaired.messages.delivered)} had arrived by the end.`,
    impaired.dropped && `The server cut ${formatNumber(impaired.dropped)} of them off.`,
    server.peakQueuedBytes &&
      `At most ${formatBytes(server.peakQueuedBytes)} waited in the server to be sent.`,
  );
}

/** @type {Rule} */
const lossyMessages = ({
  trial: {
    figures: { lossy },
  },
}) =>
  note(
    'lossy',
    lossy?.delivered &&
      `Of ${formatNumber(lossy.expected)} deliveries that the server may drop by design, ${formatNumber(lossy.delivered)} arrived (${formatShare(lossy.lossRate)} dropped). That is no fault.`,
  );

export const APART_NOTES = [restarted, slowClients, lossyMessages];
