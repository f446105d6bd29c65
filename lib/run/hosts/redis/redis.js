/** What coordinators and workers agree on in Redis: one BullMQ queue for all, and two streams for each shard. */
import { isIP } from 'node:net';
import { Cluster, Redis } from 'ioredis';
import { Failure, messageOf, withDeadline } from '../../../base/errors.js';
import { trustAlso } from '../../../base/trust.js';

/** @typedef {{ redis: string, ca: string | null }} RedisAccess */
/** @typedef {Redis | Cluster} Connection */
/** @typedef {{ name: string, hash: string }} Wanted */
/** @typedef {{ shard: number, version: string, scenario: Wanted, protocol: Wanted, parser: Wanted | null }} ShardJob */

export const PREFIX = 'signalbench';
/** The braces put every key in one slot of a cluster, where a command may touch several. */
export const QUEUE = '{shards}';
export const COMMAND_MS = 5000;
/** A shard that ran twice would double its clients, so a job whose worker stops renewing its lock fails. */
export const WORKER_OPTIONS = {
  prefix: PREFIX,
  lockDuration: 10_000,
  stalledInterval: 1000,
  maxStalledCount: 0,
};
const RECONNECT_MS = 2000;
export const ACL_RULES = `~${PREFIX}:* +@all -@dangerous +info`;
/** Redis words a refusal in these ways, the last two inside a script. */
const DENIED = /NOPERM|ACL failure|user executing the script/;

/** @param {string} jobId */
export function streamsOf(jobId) {
  const stem = `${PREFIX}:${QUEUE}-${jobId}`;
  return { toWorker: `${stem}:down`, toCoordinator: `${stem}:up` };
}

/**
 * Once lost, a connection stays lost, since a trial cannot go on after a gap. One that only waits for work reconnects.
 * @param {RedisAccess} access
 * @param {{ reconnects?: boolean }} [choice]
 * @returns {Promise<Connection>}
 */
export async function connectRedis({ redis: url, ca }, { reconnects = false } = {}) {
  const { protocol, host, hostname } = new URL(url);
  // Hosted Redis is often routed by the name in the TLS handshake, which may not be an address.
  const servername = isIP(hostname.replace(/^\[|\]$/g, '')) ? undefined : hostname;
  const tls = protocol === 'rediss:' ? { servername, ...trustAlso(ca) } : undefined;
  let hasConnected = false;
  const retryStrategy = () => (reconnects && hasConnected ? RECONNECT_MS : null);
  // The library's own check of readiness prints a warning where INFO is not allowed.
  const options = { tls, lazyConnect: true, enableReadyCheck: false, maxRetriesPerRequest: null };
  const node = new Redis(url, { ...options, retryStrategy });
  /** @type {Connection} */
  let redis = node;
  /** @type {unknown} */
  let cause;
  const open = () =>
    inTime(
      redis
        .on('error', (error) => (cause ??= error))
        .connect()
        .then(() => redis.info()),
    );
  try {
    if (/^cluster_enabled:1/m.test(await open())) {
      // The library keeps to itself why it could not learn the slots.
      await inTime(node.cluster('SLOTS'));
      node.disconnect();
      const { port, username, password } = node.options;
      redis = new Cluster([{ host: node.options.host, port }], {
        lazyConnect: true,
        enableReadyCheck: false,
        clusterRetryStrategy: retryStrategy,
        // A message whose answer was lost must not be written again.
        ...(!reconnects && { retryDelayOnFailover: 0 }),
        redisOptions: { ...options, username, password },
      });
      await open();
    }
    hasConnected = true;
    return redis;
  } catch (error) {
    redis.disconnect();
    throw redisLost(cause ?? error, `Cannot use Redis at ${host}`);
  }
}

/** @type {<T>(command: Promise<T>) => Promise<T>} */
export const inTime = (command) => withDeadline(command, COMMAND_MS, 'generator');

/** @param {unknown} error waiting does not mend it */
export const isDenied = (error) => DENIED.test(messageOf(error));

/**
 * @param {unknown} error
 * @param {string} [what]
 */
export function redisLost(error, what = 'Redis was lost') {
  if (error instanceof Failure && error.code === 'REDIS_LOST') return error;
  const said = messageOf(error).replace(/ script: .*|\.$/, '');
  const message = isDenied(error)
    ? `The Redis user lacks a permission: ${said}. It needs the rules "${ACL_RULES}".`
    : `${what}: ${said}.`;
  return new Failure('generator', 'REDIS_LOST', message);
}
