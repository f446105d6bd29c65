/** What coordinators and workers agree on in Redis: one BullMQ queue for all, and two streams for each shard. */
import { isIP } from 'node:net';
import { Redis } from 'ioredis';
import { Failure, messageOf, withDeadline } from '../../../base/errors.js';
import { trustAlso } from '../../../base/trust.js';

/** @typedef {{ redis: string, ca: string | null }} RedisAccess */
/** @typedef {{ name: string, hash: string }} Wanted */
/** @typedef {{ shard: number, version: string, scenario: Wanted, protocol: Wanted, parser: Wanted | null }} ShardJob */

export const PREFIX = 'signalbench';
export const QUEUE = 'shards';
export const COMMAND_MS = 5000;
/** A shard that ran twice would double its clients, so a job whose worker stops renewing its lock fails. */
export const WORKER_OPTIONS = {
  prefix: PREFIX,
  lockDuration: 10_000,
  stalledInterval: 1000,
  maxStalledCount: 0,
};
const RECONNECT_MS = 2000;

/** @param {string} jobId */
export function streamsOf(jobId) {
  return { toWorker: `${PREFIX}:${jobId}:down`, toCoordinator: `${PREFIX}:${jobId}:up` };
}

/**
 * Once lost, a connection stays lost, since a trial cannot go on after a gap. One that only waits for work reconnects.
 * @param {RedisAccess} access
 * @param {{ reconnects?: boolean }} [choice]
 */
export async function connectRedis({ redis: url, ca }, { reconnects = false } = {}) {
  const { protocol, host, hostname } = new URL(url);
  // Hosted Redis is often routed by the name in the TLS handshake, which may not be an address.
  const servername = isIP(hostname.replace(/^\[|\]$/g, '')) ? undefined : hostname;
  let hasConnected = false;
  const redis = new Redis(url, {
    ...(protocol === 'rediss:' && { tls: { servername, ...trustAlso(ca) } }),
    lazyConnect: true,
    retryStrategy: () => (reconnects && hasConnected ? RECONNECT_MS : null),
    maxRetriesPerRequest: null,
  });
  /** @type {unknown} */
  let cause;
  redis.on('error', (error) => (cause ??= error));
  try {
    await inTime(redis.connect().then(() => redis.ping()));
    hasConnected = true;
    return redis;
  } catch (error) {
    redis.disconnect();
    throw redisLost(cause ?? error, `Cannot use Redis at ${host}`);
  }
}

/** @type {<T>(command: Promise<T>) => Promise<T>} */
export const inTime = (command) => withDeadline(command, COMMAND_MS, 'generator');

/**
 * @param {unknown} error
 * @param {string} [what]
 */
export function redisLost(error, what = 'Redis was lost') {
  return new Failure('generator', 'REDIS_LOST', `${what}: ${messageOf(error).replace(/\.$/, '')}.`);
}
