/**
 * Why something went wrong, from evidence that could have gone the other way. A cause is data;
 * findings/causes.js puts it into words.
 */
import { median } from 'simple-statistics';
import { SLOW_MS } from '../../plan/thresholds.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../measure/utilisation.js').Strain} Strain */
/**
 * @typedef {{ id: 'idleTimeout', side: 'proxy', silenceMs: number }
 *   | { id: 'connectionCap', side: 'proxy', clients: number, mayBeRate: boolean }
 *   | { id: 'cutOff', side: 'server' }
 *   | { id: 'frozen' | 'died', side: 'server' }
 *   | { id: 'credentials', side: 'setup', clients: number, untilMs: number }
 *   | { id: 'splitRoom', side: 'server' }
 *   | { id: 'link', side: 'link', linkMs: number, limitMs: number }
 *   | { id: 'suspended', side: 'tester', suspendedMs: number }
 *   | { id: 'tester', side: 'tester', strain: Strain }
 *   | { id: 'both', side: 'unclear', strain: Strain }
 *   | { id: 'busy' | 'blocked' | 'waiting', side: 'server', strain: Strain }
 *   | { id: 'crowded', side: 'unclear', strain: Strain }
 *   | { id: 'unmeasured', side: 'unclear' }
 * } Cause
 */

const HUNG_UP = /^(CLOSED|ECONNRESET|EPIPE)$/;
const TURNED_AWAY = /^(CLOSED|ECONNRESET|EPIPE|TIMEOUT|HTTP_50\d)$/;
const REFUSED = /^(HANDSHAKE_REFUSED|HTTP_40[13])$/;

/**
 * Why things were slow in a period, from who was busy.
 * @param {StoredTrial} trial
 * @param {Strain} strain
 * @returns {Cause | null} null when the server was neither busy nor idle
 */
export function causeOfDelay({ end }, strain) {
  if (end?.suspendedMs) return { id: 'suspended', side: 'tester', suspendedMs: end.suspendedMs };
  if (strain.isGeneratorLimited)
    return strain.isServerBusy
      ? { id: 'both', side: 'unclear', strain }
      : { id: 'tester', side: 'tester', strain };
  if (strain.isServerBusy) return { id: 'busy', side: 'server', strain };
  if (strain.isCrowded) return { id: 'crowded', side: 'unclear', strain };
  if (strain.isServerIdle)
    return { id: strain.isServerBehind ? 'blocked' : 'waiting', side: 'server', strain };
  return strain.serverCores === null ? { id: 'unmeasured', side: 'unclear' } : null;
}

/**
 * @param {{ stage: string, code: string, side: string }} error
 * @param {StoredTrial} trial
 * @param {import('../../record/stored-run.js').StoredRun['header']} header
 * @param {{ join: Strain, act: Strain }} strain
 * @returns {Cause | null} null when the code says all that is known
 */
export function causeOfError({ stage, code, side }, trial, { conditions }, strain) {
  const { connections, cutOffs, drains } = trial;
  if (trial.end?.failure?.code === 'SERVER_DIED' && (HUNG_UP.test(code) || code === 'ECONNREFUSED'))
    return { id: 'died', side: 'server' };
  if (stage === 'stay' && HUNG_UP.test(code)) {
    const idle = cutOffs.find(
      ({ silenceMs, repeatedAfterMs }) =>
        repeatedAfterMs && Math.abs(repeatedAfterMs - silenceMs) < silenceMs / 4 + 200,
    );
    if (idle) return { id: 'idleTimeout', side: 'proxy', silenceMs: Number(idle.repeatedAfterMs) };
    return cutOffs.some(({ isAlive }) => isAlive) ? { id: 'cutOff', side: 'server' } : null;
  }
  const isStalled = code === 'NO_PROGRESS';
  const isLate = code.endsWith('TIMEOUT') && !['scenario', 'generator', 'setup'].includes(stage);
  if ((isStalled || isLate) && drains.some(({ server }) => server === 'unanswered'))
    return { id: 'frozen', side: 'server' };

  const joined = connections.filter(({ error }) => !error);
  if (isStalled || (stage === 'connect' && TURNED_AWAY.test(code))) {
    // A limit on the rate of requests looks the same while all the joins come in one burst.
    const mayBeRate = code === 'HTTP_503';
    if (hitsCap(trial, joined))
      return { id: 'connectionCap', side: 'proxy', clients: joined.length, mayBeRate };
  }
  const isRefusal = REFUSED.test(code) || (stage === 'auth' && side === 'setup');
  if (isRefusal && !conditions.hasIdentities && joined.length > 0 && failsOnlyLast(trial, joined)) {
    const firstMs =
      connections.find(({ error }) => error)?.endMs ??
      trial.ticks.find(({ errors }) => errors.length > 0)?.atMs;
    return { id: 'credentials', side: 'setup', clients: joined.length, untilMs: firstMs ?? 0 };
  }
  if (!isLate || connections.length === 0) return null;
  const isFromJoins = connections.some(({ error }) => error?.stage === stage && error.code === code);
  const cause = causeOfDelay(trial, isFromJoins || trial.phases.act === undefined ? strain.join : strain.act);
  return cause?.id === 'unmeasured' ? null : cause;
}

/**
 * Whether every join that failed came after those that succeeded, give or take those in flight together.
 * @param {StoredTrial} trial
 * @param {StoredTrial['connections']} joined
 */
function failsOnlyLast({ connections, params }, joined) {
  const together = params.concurrency ?? Math.max(2, joined.length / 10);
  return connections.every(({ error, index }) => !error || index >= joined.length - 2 * together);
}

/**
 * An overloaded server slows down before it fails. At a cap the last who get in are quick, everyone after them
 * is turned away, and those inside are still served.
 * @param {StoredTrial} trial
 * @param {StoredTrial['connections']} joined
 */
function hitsCap(trial, joined) {
  const refused = trial.connections.filter(({ error }) => error);
  return (
    joined.length > 1 &&
    refused.length > 1 &&
    refused.every(({ error }) => error?.stage === 'connect' && TURNED_AWAY.test(error.code)) &&
    failsOnlyLast(trial, joined) &&
    median(joined.slice(-5).map(({ connectMs }) => connectMs ?? 0)) <
      SLOW_MS + 8 * (trial.params.latencyMs ?? 0) &&
    trial.drains.some(({ server }) => server !== 'unanswered') &&
    trial.cutOffs.length === 0
  );
}

/**
 * Whether the clients of one room were served by processes that do not know of each other.
 * @param {StoredTrial} trial
 * @param {import('../../public.js').TrialSummary['messages']} messages
 * @returns {Cause | null}
 */
export function causeOfMissing({ connections, drains }, messages) {
  /** @type {Map<string, number[]>} the size of the room as the server gave it to each newcomer */
  const rooms = new Map();
  for (const { room, roomSize } of connections)
    if (room && roomSize && !rooms.get(room)?.push(roomSize)) rooms.set(room, [roomSize]);
  // In one process each size is met once. In several, each small size is met once in each.
  const counts = { joins: 0, largest: 0, small: 0, smallOnce: 0 };
  for (const sizes of rooms.values()) {
    const largest = sizes.reduce((a, b) => Math.max(a, b));
    const half = Math.ceil(largest / 2);
    counts.joins += sizes.length;
    counts.largest += largest;
    counts.small += sizes.filter((size) => size <= half).length;
    counts.smallOnce += half;
  }
  const isSplitByRosters =
    counts.largest > rooms.size &&
    counts.largest <= 0.9 * counts.joins &&
    counts.small > 1.2 * counts.smallOnce;

  // Loss by chance leaves every pair of clients some messages. A split leaves some pairs all, and the others none.
  const [pairs, heard] = /** @type {const} */ (['pairs', 'pairsHeard']).map((key) =>
    drains.reduce((sum, each) => sum + each[key], 0),
  );
  const isSplitByMessages =
    messages !== null &&
    messages.lossRate > 0.2 &&
    heard > 0 &&
    messages.delivered >= 2 * heard &&
    Math.abs(heard / pairs - (1 - messages.lossRate)) < 0.03;
  return isSplitByRosters || (isSplitByMessages && rooms.size === 0)
    ? { id: 'splitRoom', side: 'server' }
    : null;
}
