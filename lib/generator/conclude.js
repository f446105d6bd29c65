/** The end of a trial on one shard: what is still missing, and whether the server is still there. */
import { median } from 'simple-statistics';
import { isOfClass } from '../base/error-codes.js';
import { Failure, toFailure } from '../base/errors.js';
import { formatCount } from '../base/format.js';
import { NO_ANSWER } from '../net/knock.js';
import { isSender } from '../plan/layout.js';
import { PATIENCE_MS, checkRosters, drain } from './drain.js';
import { doGroupsOverlap, sumOutcomes } from './peer-outcomes.js';

/** @typedef {import('./context.js').ShardContext} ShardContext */

/** No idle timeout is shorter, and a longer one is not worth waiting for a second time. */
const IDLE_MS = { least: 900, most: 65_000 };

/**
 * @param {ShardContext} shard
 * @throws {Failure} when the server has died or frozen
 */
export async function conclude(shard) {
  const { spec, members } = shard;
  const outcome = await drain(shard, Math.max(spec.timeoutMs, PATIENCE_MS));
  const { online } = shard;
  /** @type {Map<object, number>} */
  const counts = new Map();
  const sendersTo = (/** @type {(typeof online)[number]} */ { index, member }) => {
    const room = members.of(member?.[2] ?? '');
    if (!counts.has(room)) counts.set(room, room.filter((each) => isSender(each.index, spec.params)).length);
    return Math.max(0, Number(counts.get(room)) - Number(isSender(index, spec.params)));
  };
  const hearers = online.map(({ index, arrivals }) => ({ index, senders: arrivals.senders }));
  shard.record({
    type: 'drain',
    ...outcome,
    pairsHeard: hearers.reduce((sum, { senders }) => sum + senders.length, 0),
    groupsOverlap: doGroupsOverlap(hearers),
    peers: sumOutcomes(online.map((user) => user.peers)),
    pairs: online.reduce((sum, user) => sum + sendersTo(user), 0),
  });
  if (outcome.server === 'unanswered') throw frozen(outcome.waitedMs);
  if (outcome.server === 'flowing') {
    shard.notify(
      `The server was still sending after ${Math.round(outcome.waitedMs / 1000)} s of waiting, so the counts may fall short. A longer --timeout waits longer.`,
    );
  }
  shard.record({ type: 'rosters', ...checkRosters(shard) });
  await examineCutOffs(shard);
}

/** @param {number} waitedMs */
export function frozen(waitedMs) {
  return new Failure(
    'server',
    'SERVER_FROZEN',
    `The server stopped answering: it sent nothing for ${Math.round(waitedMs / 1000)} s, not even a reply to a ping.`,
  );
}

/**
 * When clients were cut off, one more connects. That shows whether the server lives and, if it then stays
 * silent and is cut off in its turn, that something has an idle timeout.
 * @param {ShardContext} shard
 */
async function examineCutOffs(shard) {
  const cutOff = shard.users.filter(
    ({ lost, client, isSlow }) => !isSlow && client.ended && isOfClass(lost, 'hungUp'),
  );
  if (cutOff.length === 0) return;
  const silenceMs = median(cutOff.map((user) => user.silenceMs));
  const client = shard.createClient(cutOff[0]).shareAccess(cutOff[0].client);
  const refusal = await client.connect().then(
    () => null,
    (error) => toFailure('connect', error),
  );
  const isAlive = !refusal || !NO_ANSWER.test(refusal.code);
  const mayBeIdle = !refusal && silenceMs > IDLE_MS.least && silenceMs < IDLE_MS.most;
  const isCutOff =
    mayBeIdle && (await shard.until(performance.now() + 1.2 * silenceMs + 500, () => client.ended !== null));
  const repeatedAfterMs = isCutOff ? performance.now() - client.wire.heardAt : null;
  client.close();
  shard.record({ type: 'cutOff', clients: cutOff.length, silenceMs, isAlive, repeatedAfterMs });
  if (!isAlive && shard.online.length === 0)
    throw new Failure(
      'server',
      'SERVER_DIED',
      `The server lost ${formatCount(cutOff.length, 'client')} and takes no new one.`,
    );
}
