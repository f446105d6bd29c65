/** Load shaped like an event: clients come and go along the stages, and each acts for as long as it is there. */
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../base/random.js';
import { shardOf } from '../../plan/layout.js';
import { shapeOf, slicesOf, spansOf } from '../../plan/stages.js';
import { Attendance, ROLL_MS } from '../attendance.js';
import { conclude, frozen } from '../conclude.js';
import { PATIENCE_MS, answerLimitMs, drain, pingServer } from '../drain.js';
import { Restart } from '../restart.js';
import { Slices } from '../slices.js';
import { BARRIERS, joinAll } from './together.js';

/** @typedef {import('../context.js').ShardContext} ShardContext */
/** @typedef {import('../virtual-user.js').VirtualUser} VirtualUser */

/** A client is struck off the list this long before it leaves, so that what was sent to it still arrives. */
const NOTICE_MS = 5 * ROLL_MS;
/** A leaver waits at least this long for the server to answer what it has sent. */
const LINGER_MS = 2000;

/** @param {number} moment */
async function sleepUntil(moment) {
  while (moment > performance.now()) await sleep(moment - performance.now());
}

/** @type {(shard: ShardContext, endsAt: number) => Promise<void>} */
async function endOfAction({ restart }, endsAt) {
  await sleepUntil(endsAt);
  await restart?.whenOver;
  await sleepUntil(restart?.endOfAction(endsAt) ?? endsAt);
}

/** @param {ShardContext} shard */
export async function execute(shard) {
  const { params, shards } = shard.spec;
  if (params.stages) await shard.barrier(BARRIERS.joined);
  else await joinAll(shard).then(() => drain(shard, PATIENCE_MS));
  shard.members.replace([]);
  const attendance = (shard.attendance = new Attendance(shard));
  if (params.restartAtMs) shard.restart = new Restart(shard);
  await shard.barrier(BARRIERS.act);

  const legs = shapeOf(params);
  const startsAt = performance.now();
  const endsAt = startsAt + Number(params.durationMs);
  shard.metrics.slices = new Slices(slicesOf(legs), startsAt);
  const firstCall = attendance.call(true);
  shard.action = {
    // Nobody sends before it is known who is there.
    window: () => firstCall.then(() => ({ startsAt, endsAt })),
    async barrier() {
      throw new TypeError(
        'barrier() has no meaning while clients come and go; drop --stage and --restart-at',
      );
    },
  };
  const seated = new Map(shard.users.map((user) => [user.index, user]));
  const indexes = [...Array(params.connections).keys()].filter(
    (index) => shardOf(index, params, shards) === shard.spec.shard,
  );
  let isBusy = true;
  const visits = Promise.all([
    endOfAction(shard, endsAt),
    shard.restart?.follow(),
    ...indexes.map((index) => {
      const spans = spansOf(legs, index).map((span) => span.map((atMs) => startsAt + atMs));
      return fillPlace(shard, index, spans, endsAt, seated.get(index));
    }),
  ]).then(() => (isBusy = false));
  const rollCalls = async () => {
    for (let goesOn = await firstCall; goesOn; goesOn = await attendance.call(isBusy)) await sleep(ROLL_MS);
  };
  await Promise.all([visits, rollCalls()]);

  await shard.barrier(BARRIERS.acted);
  // How late the last messages come shows which of them could not have reached those who left.
  const lateMs = Math.min(attendance.latenessAt(performance.now()), shard.spec.timeoutMs);
  await shard.until(performance.now() + lateMs, () => !shard.users.some((user) => user.isOnline));
  attendance.close();
  await conclude(shard);
}

/**
 * Keeps one index occupied during its spans: by one visitor each or, with turnover, by one after another. A visitor
 * who fails or is dropped leaves the place empty until the next is due.
 * @param {ShardContext} shard
 * @param {number} index
 * @param {number[][]} spans
 * @param {number} endsAt
 * @param {VirtualUser | undefined} user one who has joined already
 */
async function fillPlace(shard, index, spans, endsAt, user) {
  const { params, seed, hasTurnover } = shard.spec;
  const random = seededRandom(seed, -1 - index);
  let isSeated = Boolean(user);
  for (const [from, to] of spans) {
    for (
      let comesAt = from;
      !user || isSeated || Math.max(comesAt, performance.now()) < Math.min(to, endsAt);
    ) {
      const stayMs = hasTurnover ? -Math.log(1 - random()) * Number(params.stayMs) : Infinity;
      const leavesAt = Math.min(to, comesAt + stayMs);
      await sleepUntil(comesAt);
      if (shard.restart?.covers()) {
        await shard.restart.whileDown();
        comesAt = performance.now();
      }
      if (!isSeated) user = await (user ? shard.replaceUser(user, comesAt) : shard.startUser(index, comesAt));
      isSeated = false;
      if (!user) return;
      if (user.hasJoined) await (leavesAt > endsAt ? stay(user, endsAt) : visit(user, leavesAt));
      comesAt = Math.max(leavesAt, performance.now());
    }
  }
}

/**
 * @param {VirtualUser} user is still there when the last stage ends
 * @param {number} endsAt
 */
async function stay(user, endsAt) {
  const { shard } = user;
  user.act();
  await endOfAction(shard, endsAt);
  user.endTurn();
  await shard.until(
    performance.now() + shard.spec.timeoutMs + PATIENCE_MS,
    () => user.acting === 0,
    ROLL_MS / 2,
  );
  if (user.acting > 0 && !shard.signal.aborted) user.failUnreturned();
}

/**
 * @param {VirtualUser} user
 * @param {number} leavesAt
 */
async function visit(user, leavesAt) {
  const { shard } = user;
  const { spec, signal } = shard;
  const attendance = /** @type {Attendance} */ (shard.attendance);
  user.act();
  await sleepUntil(leavesAt - NOTICE_MS - spec.slackMs);
  user.isLeaving = true;
  let isSettled = false;
  user.settled().then(() => (isSettled = true));
  await sleepUntil(leavesAt);
  if (signal.aborted) return;

  const lingerMs = Math.min(spec.timeoutMs, Math.max(LINGER_MS, attendance.latenessAt(performance.now())));
  await shard.until(performance.now() + lingerMs, () => isSettled, ROLL_MS / 4);
  // After the answer to a ping, a stall of the server's is over, and what it held back has come.
  const limitMs = answerLimitMs(spec);
  if ((await pingServer({ users: [user] }, limitMs)) === 'unanswered') {
    shard.record({
      type: 'drain',
      waitedMs: limitMs,
      server: 'unanswered',
      isDelivering: false,
      pairs: 0,
      pairsHeard: 0,
    });
    throw frozen(limitMs);
  }
  await shard.until(Infinity, () => attendance.isStruckOff(user), ROLL_MS / 4);
  user.leftAt = performance.now();
  user.endTurn();
  // Closing a client in the middle of its login crashes some servers.
  await shard.until(Infinity, () => !user.isJoining, ROLL_MS / 4);
  if (!signal.aborted) user.close();
}
