/** The coordinator's side of remote workers: one BullMQ job for each shard, on a queue that lasts one trial. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue } from 'bullmq';
import { Failure, withDeadline } from '../../../base/errors.js';
import { formatCount } from '../../../base/format.js';
import { VERSION } from '../../../base/product.js';
import {
  COMMAND_MS,
  PREFIX,
  callChannel,
  connectRedis,
  keysOf,
  redisLost,
  streamsOf,
  sweep,
} from './redis.js';
import { StreamLink } from './stream-link.js';

/** @typedef {import('../../../generator/messages.js').ShardPort} ShardPort */
/** @typedef {{ shard: number, version: string, scenario: { name: string, hash: string } }} ShardJob */

const GATHER_MS = 20_000;
const CALL_INTERVAL_MS = 100;
/** Held while gathering, so that two studies do not each take half of the workers and wait for the rest. */
const GATHER_LOCK = `${PREFIX}:gathering`;
const LOCK_MS = 3000;
/** If every party dies, the keys go by themselves after this. */
const EXPIRY_MS = 60_000;

/**
 * Resolves once `count` workers have each taken a shard and can run it.
 * @param {import('../../../plan/plan.js').Plan} plan
 * @param {number} count
 * @param {AbortSignal} signal
 * @returns {Promise<ShardPort[]>}
 */
export async function recruitWorkers({ settings, endpoint, scenario: { name, hash } }, count, signal) {
  const access = { redis: String(settings.redis), ca: endpoint.ca };
  const redis = await connectRedis(access);
  const id = randomUUID();
  /** @type {Awaited<ReturnType<typeof openSeat>>[]} */
  const seats = [];
  const renew = async () =>
    Promise.all((await keysOf(redis, id)).map((key) => redis.pexpire(key, EXPIRY_MS)));
  const renewing = setInterval(() => renew().catch(() => {}), EXPIRY_MS / 4);
  /** @type {Promise<void> | undefined} */
  let closing;
  const closeAll = async () => {
    clearInterval(renewing);
    await Promise.all(seats.map((seat) => seat.dismiss()));
    await sweep(redis, id);
    redis.disconnect();
  };

  async function post() {
    for (let shard = 0; shard < count; shard++)
      seats.push(await openSeat(redis, await connectRedis(access), streamsOf(id, shard)));
    const queue = new Queue(id, { connection: redis, prefix: PREFIX }).on('error', () => {});
    // A shard that ran twice would double its clients, so a job is never retried.
    await queue.addBulk(
      seats.map((_, shard) => ({
        name: 'shard',
        data: { shard, version: VERSION, scenario: { name, hash } },
        opts: { attempts: 1 },
      })),
    );
    await queue.close();
    await renew();
  }

  async function call() {
    await redis.set(GATHER_LOCK, id, 'PX', LOCK_MS, 'NX');
    if ((await redis.get(GATHER_LOCK)) !== id) return false;
    await Promise.all([redis.pexpire(GATHER_LOCK, LOCK_MS), redis.publish(callChannel(redis), id)]);
    return true;
  }

  let holdsLock = false;
  try {
    await withDeadline(post(), 2 * COMMAND_MS, 'generator');
    const deadline = performance.now() + GATHER_MS;
    while (seats.some((seat) => !seat.isTaken)) {
      signal.throwIfAborted();
      const failure = seats.find((seat) => seat.failure)?.failure;
      if (failure) throw failure;
      if (performance.now() > deadline) {
        const taken = seats.filter((seat) => seat.isTaken).length;
        throw new Failure(
          'generator',
          'TOO_FEW_WORKERS',
          `Only ${taken} of ${formatCount(count, 'worker')} came within ${GATHER_MS / 1000} s.`,
        );
      }
      holdsLock = await withDeadline(call(), COMMAND_MS, 'generator');
      await sleep(CALL_INTERVAL_MS);
    }
    if (holdsLock) await withDeadline(redis.del(GATHER_LOCK), COMMAND_MS, 'generator');
  } catch (error) {
    if (holdsLock) redis.del(GATHER_LOCK).catch(() => {});
    await closeAll();
    throw error instanceof Failure && error.code !== 'TIMEOUT' ? error : redisLost('Redis was lost', error);
  }
  return seats.map(({ send, listen }) => ({ send, listen, close: () => (closing ??= closeAll()) }));
}

/**
 * The link to whichever worker takes one shard.
 * @param {import('ioredis').Redis} writer
 * @param {import('ioredis').Redis} reader
 * @param {ReturnType<typeof streamsOf>} streams
 */
async function openSeat(writer, reader, { toWorker, toCoordinator }) {
  await Promise.all([toWorker, toCoordinator].map((key) => writer.xadd(key, '*', 'opened', '[]')));
  /** @type {(message: any) => void} */
  let listener = () => {};
  /** @type {(value?: unknown) => void} */
  let onGone = () => {};
  const gone = new Promise((resolve) => (onGone = resolve));
  const lose = (/** @type {Failure} */ failure) => {
    seat.failure ??= failure;
    listener({ type: 'fatal', isGone: true, failure });
    onGone();
  };
  const link = new StreamLink({
    ...{ writer, reader, from: toCoordinator, to: toWorker },
    onLost: lose,
    onMessage(message) {
      if (message.type === 'taken') seat.isTaken = true;
      else if (message.type === 'bye') onGone();
      else if (message.type === 'withdrawn') lose(new Failure('generator', message.code, message.reason));
      else listener(message);
    },
  });
  const seat = {
    isTaken: false,
    /** @type {Failure | null} */
    failure: null,
    send: (/** @type {object} */ message) => link.send(message),
    /** @param {(message: any) => void} next */
    listen(next) {
      listener = next;
      if (seat.failure) lose(seat.failure);
    },
    async dismiss() {
      listener = () => {};
      link.send({ type: 'dismissed' });
      if (seat.isTaken) await withDeadline(gone, COMMAND_MS / 2, 'generator').catch(() => {});
      link.close();
    },
  };
  return seat;
}
