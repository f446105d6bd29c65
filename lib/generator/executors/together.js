/** The plain shape of load: everyone joins, the updates drain, and then everyone acts at once. */
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../base/random.js';
import { shardOf, timetable } from '../../plan/layout.js';
import { Batches } from '../batches.js';
import { conclude } from '../conclude.js';
import { PATIENCE_MS, drain } from '../drain.js';

/** @typedef {import('../context.js').ShardContext} ShardContext */

/** @satisfies {Record<string, import('../messages.js').Barrier>} */
export const BARRIERS = {
  joined: { name: 'joined', marks: 'joined', gathers: true },
  drained: { name: 'drained', gathers: true },
  act: { name: 'act', marks: 'act' },
  user: { name: 'user', gathers: true, goesFirst: true },
  // A shard that waits here still has members to bring to the other shards' `user` barriers.
  returned: { name: 'returned', gathers: true },
  acted: { name: 'acted', marks: 'acted', gathers: true },
};

/** @param {ShardContext} shard */
export async function execute(shard) {
  await joinAll(shard);
  if (shard.scenario.default || shard.spec.params.durationMs) {
    await drain(shard, PATIENCE_MS);
    await shard.barrier(BARRIERS.drained);
    await act(shard);
    await shard.barrier(BARRIERS.acted);
  }
  await conclude(shard);
}

/** @param {ShardContext} shard */
export async function joinAll(shard) {
  // In a closed loop the coordinator starts each user with `admit`. Either way it says when all joins have ended.
  await Promise.all([
    once(shard.inbox, 'admitted', { signal: shard.signal }),
    shard.spec.params.rate && joinOnTime(shard),
  ]);
  await shard.barrier(BARRIERS.joined);
}

/**
 * Every shard walks the same timetable, and starts the users that are its own.
 * @param {ShardContext} shard
 */
async function joinOnTime(shard) {
  const { params, arrival, seed, shards } = shard.spec;
  const rate = Number(params.rate);
  const rampMs = (2000 * params.connections) / rate;
  const times = timetable({ arrival, rate, rampMs, random: seededRandom(seed, 0) });
  for (let index = 0; index < params.connections && !shard.signal.aborted; index++) {
    const plannedAt = shard.metrics.startedAt + times.next().value;
    if (shardOf(index, params, shards) !== shard.spec.shard) continue;
    while (plannedAt > performance.now()) await sleep(plannedAt - performance.now());
    shard.startUser(index, plannedAt);
  }
}

/**
 * Runs the scenario's function for every user that is online, and keeps them there for the duration.
 * @param {ShardContext} shard
 */
async function act(shard) {
  const { params, timeoutMs, groups } = shard.spec;
  const lengthMs = params.durationMs ?? (params.transferBytes ? Infinity : timeoutMs);
  const acting = new Set(shard.scenario.default ? shard.online : []);
  const clients = shard.online.sort((a, b) => a.index - b.index).map(({ client }) => client);
  const batches = groups > 1 ? new Batches(clients, groups) : null;
  /** @type {(() => void)[]} */
  const atBarrier = [];
  const releaseIfAllWait = () => {
    if (atBarrier.length === 0 || atBarrier.length < acting.size) return;
    const waiting = atBarrier.splice(0);
    const release = () => waiting.forEach((resolve) => resolve());
    shard.barrier(BARRIERS.user).then(release, release);
  };

  // The clock starts a moment later, once each function has run to its first `await` and so has set its listeners.
  const window = Promise.resolve().then(async () => {
    await shard.barrier(BARRIERS.act);
    const startsAt = performance.now();
    return { startsAt, endsAt: startsAt + lengthMs };
  });
  shard.action = {
    window: () => window,
    async barrier() {
      await window;
      return new Promise((resolve) => {
        atBarrier.push(resolve);
        releaseIfAllWait();
      });
    },
  };
  for (const user of acting) {
    user.act().then(() => {
      acting.delete(user);
      releaseIfAllWait();
    });
  }

  const { endsAt } = await window;
  const endTurns = () => shard.users.forEach((user) => user.endTurn());
  if (!(await shard.until(endsAt, () => acting.size === 0))) endTurns();
  batches?.stop();
  // What a function was waiting for when time ran out has a deadline of its own, and a drain may follow it.
  // Waiting for a slow client would stretch the period over which the others' rates are taken.
  for (const user of acting) if (user.isSlow) acting.delete(user);
  await shard.until(performance.now() + timeoutMs + PATIENCE_MS, () => acting.size === 0);
  // Waiting here, and not only after the duration, lets the other shards' users through their barriers.
  await shard.barrier(BARRIERS.returned);
  if (params.durationMs !== null) await shard.until(endsAt, () => !shard.users.some((user) => user.isOnline));
  endTurns();
  shard.signal.throwIfAborted();
  for (const user of acting) user.failUnreturned();
}
