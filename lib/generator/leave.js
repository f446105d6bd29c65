/** The end of the visits, which is load like any other, and whether the server outlives it. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../base/errors.js';
import { formatCount } from '../base/format.js';
import { NO_ANSWER } from '../net/knock.js';
import { Wire } from '../net/wire.js';
import { shardOf } from '../plan/layout.js';
import { answerLimitMs, pingServer } from './drain.js';

/** @typedef {import('./context.js').ShardContext} ShardContext */

const SMALLEST_BATCH = 5;
/** Each leaver is announced to its room, so a batch is sized by the updates that it causes. */
const UPDATES_PER_BATCH = 2000;
const LARGEST_BATCH = 100;
const ANSWER_MS = 2000;
const PAUSE_MS = 10;
/** A limit on the rate of connections turns a request away just as a proxy with no server does, but not for long. */
const SECOND_TRY_MS = 1000;
/** The end of a process closes all its connections within this long. */
const TOGETHER_MS = 250;

/**
 * @param {ShardContext} shard
 * @param {Extract<import('./messages.js').ToShard, { type: 'leave' }>} order
 * @returns {Promise<Failure | undefined>} what became of the server, if it did not survive
 */
export async function leave(shard, { limitMs, mayStay, aftermathMs }) {
  const { users } = shard;
  await waitForLogins(shard);
  const visitor = users.find(({ client, isSlow }) => !isSlow && client.connectedAt !== null)?.client;
  // Where clients were cut off before, more of the same says nothing about the leaving.
  const witnesses = users.some((user) => user.lost) ? [] : shard.online.filter((user) => !user.isSlow);
  const bystander =
    aftermathMs !== null && witnesses.length > 1 ? await standBy(shard, witnesses[0].client) : null;
  const roomsLeft = await leaveGently(shard, performance.now() + limitMs, mayStay);
  await sleep((aftermathMs ?? 5 * PAUSE_MS) + shard.spec.slackMs);
  const bystanderCutAt = bystander?.() ?? NaN;
  if (aftermathMs === null || !visitor) return;

  // A server may close a room that somebody has left. Losing more than that shows a process that ended, even if it is back.
  const { params, shards, slackMs } = shard.spec;
  const isUntouched = (/** @type {string} */ room) =>
    !roomsLeft.has(room) &&
    shard.members.of(room).every(({ index }) => shardOf(index, params, shards) === shard.spec.shard);
  const cutOff = witnesses.filter(({ lost }) => lost && isForgotten(lost.code));
  const isWithBystander = cutOff.some(
    ({ lostAt }) => Math.abs(lostAt - bystanderCutAt) <= TOGETHER_MS + slackMs,
  );
  if (cutOff.length > 1 && (isWithBystander || [...new Set(cutOff.map(roomOf))].some(isUntouched)))
    return died(`it lost ${formatCount(cutOff.length, 'client')} who had not`);
  const isGone = (/** @type {string} */ code) =>
    NO_ANSWER.test(code) && code !== visitor.config.dialect.knocked;
  const waitMs = answerLimitMs(shard.spec);
  let code = await visitor.knock(waitMs);
  if (isGone(code) && !['ECONNREFUSED', 'TIMEOUT'].includes(code))
    code = await sleep(SECOND_TRY_MS).then(() => visitor.knock(waitMs));
  // A server that is full may turn newcomers away, and still serve those who stay.
  if (!isGone(code)) return;
  if (shard.online.length > 0 && (await pingServer(shard, ANSWER_MS)) !== 'unanswered') return;
  if (code !== 'TIMEOUT') return died(`it takes no new connection (${code})`);
  const message = `The server stopped answering when clients left: it sent nothing for ${Math.round(waitMs / 1000)} s.`;
  return new Failure('server', 'SERVER_FROZEN', message);
}

/** @param {string} code a new process answers the next poll of an old one's client with 400 */
const isForgotten = (code) => NO_ANSWER.test(code) || code === 'HTTP_400';

/** @param {import('./virtual-user.js').VirtualUser} user */
const roomOf = (user) => user.member?.[2] ?? '';

/**
 * Opens a connection that says nothing and so is in no room. It ends with the process that accepted it.
 * @param {ShardContext} shard
 * @param {import('../protocols/client.js').Client} client one whose way it takes
 * @returns {Promise<() => number | undefined>} closes it, and tells when the other end did, if it has
 */
async function standBy(shard, { wire: { route, localAddress } }) {
  const wire = new Wire(route, localAddress);
  /** @type {number | undefined} */
  let cutAt;
  const socket = wire.dial().resume();
  await sleep(PAUSE_MS);
  await pingServer(shard, ANSWER_MS);
  // One that was turned away has seen nothing.
  if (!socket.destroyed) socket.once('close', () => (cutAt = performance.now()));
  return () => (wire.cut(), cutAt);
}

/** @param {string} evidence */
const died = (evidence) =>
  new Failure('server', 'SERVER_DIED', `The server died when clients left: ${evidence}.`);

/** @param {ShardContext} shard closing a client in the middle of its login crashes some servers */
async function waitForLogins({ users }) {
  const deadline = performance.now() + ANSWER_MS;
  while (users.some((user) => user.isJoining) && performance.now() < deadline) await sleep(PAUSE_MS);
}

/**
 * Leaves a few clients at a time, at the pace that the server takes them, since a mass disconnect can stall it for
 * seconds. The last to come go first, which empties whole rooms. The first few, one of whom a server may take for a
 * room's owner, always go, and last.
 * @param {ShardContext} shard
 * @param {number} deadline after this, whoever is left goes at once
 * @param {boolean} mayStay or stays, as the server is about to be stopped
 * @returns {Promise<Set<string>>} the rooms that a client left while it was still connected
 */
async function leaveGently(shard, deadline, mayStay) {
  const { users } = shard;
  const { connections, roomSize } = shard.spec.params;
  const batch = Math.min(
    Math.max(SMALLEST_BATCH, Math.floor(UPDATES_PER_BATCH / (roomSize ?? connections))),
    LARGEST_BATCH,
    Math.ceil(connections / 10),
  );
  /** @type {Set<string>} */
  const rooms = new Set();
  while (users.length > 0) {
    const isLate = performance.now() > deadline;
    const isLast = isLate && mayStay;
    const leaving = isLast ? users.splice(0, batch) : users.splice(-batch);
    const wasAnyOnline = leaving.some((user) => user.isOnline);
    for (const user of leaving) {
      if (user.isOnline) rooms.add(roomOf(user));
      user.close();
    }
    if (wasAnyOnline && (isLast || !isLate)) {
      await sleep(PAUSE_MS);
      await pingServer(shard, ANSWER_MS);
    }
    if (isLast) break;
  }
  return rooms;
}
