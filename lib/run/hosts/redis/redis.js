/** What the coordinator and the workers agree on in Redis. Every key of a trial starts with `signalbench:<id>:`. */
import { Redis } from 'ioredis';
import { Failure, messageOf, withDeadline } from '../../../base/errors.js';
import { trustAlso } from '../../../base/trust.js';

/** @typedef {{ redis: string, ca: string | null }} RedisAccess */

export const PREFIX = 'signalbench';
/** A coordinator names its queue here while it looks for workers. Channels span databases, so the name has ours. */
export const callChannel = (/** @type {Redis} */ redis) => `${PREFIX}:calls:${redis.options.db}`;
export const COMMAND_MS = 5000;

/**
 * @param {string} id
 * @param {number} shard
 */
export function streamsOf(id, shard) {
  return { toWorker: `${PREFIX}:${id}:down:${shard}`, toCoordinator: `${PREFIX}:${id}:up:${shard}` };
}

/**
 * A connection that fails for good rather than reconnecting, since a trial cannot go on after a gap.
 * @param {RedisAccess} access
 */
export async function connectRedis({ redis: url, ca }) {
  const tls = url.startsWith('rediss:') && ca ? { tls: trustAlso(ca) } : {};
  const redis = new Redis(url, {
    ...tls,
    lazyConnect: true,
    retryStrategy: () => null,
    maxRetriesPerRequest: null,
  });
  /** @type {unknown} */
  let cause;
  redis.on('error', (error) => (cause ??= error));
  try {
    await withDeadline(
      redis.connect().then(() => redis.ping()),
      COMMAND_MS,
      'generator',
    );
    return redis;
  } catch (error) {
    redis.disconnect();
    throw redisLost(`Cannot use Redis at ${new URL(url).host}`, cause ?? error);
  }
}

/**
 * @param {string} what
 * @param {unknown} error
 */
export function redisLost(what, error) {
  return new Failure('generator', 'REDIS_LOST', `${what}: ${messageOf(error).replace(/\.$/, '')}.`);
}

/**
 * @param {Redis} redis
 * @param {string} id
 * @returns {Promise<string[]>}
 */
export async function keysOf(redis, id) {
  return (await redis.scanStream({ match: `${PREFIX}:${id}:*`, count: 10_000 }).toArray()).flat();
}

/**
 * Deletes a trial's queue and streams, as far as Redis is still there. What is missed expires.
 * @param {Redis} redis
 * @param {string} id
 */
export async function sweep(redis, id) {
  const deleting = keysOf(redis, id).then((keys) => (keys.length > 0 ? redis.del(keys) : 0));
  await withDeadline(deleting, COMMAND_MS, 'generator').catch(() => {});
}
