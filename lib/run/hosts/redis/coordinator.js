/** The coordinator's side of remote workers: one BullMQ job for each shard. */
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Queue, Worker } from 'bullmq';
import { Failure, withDeadline } from '../../../base/errors.js';
import { formatCount } from '../../../base/format.js';
import { VERSION } from '../../../base/product.js';
import {
  COMMAND_MS,
  PREFIX,
  QUEUE,
  WORKER_OPTIONS,
  connectRedis,
  inTime,
  isDenied,
  redisLost,
  streamsOf,
} from './redis.js';
import { StreamLink } from './stream-link.js';

/** @typedef {import('../../../generator/messages.js').ShardPort} ShardPort */
/** @typedef {ReturnType<typeof openSlot>} Slot */

const GATHER_MS = 20_000;
const GATHER_POLL_MS = 20;
const WATCH_INTERVAL_MS = 1000;
/** The streams expire this long after their coordinator has gone, which is how its workers know to stop. */
const EXPIRY_MS = 12_000;
const WATCHER = 'watcher';
/** One step, so that no stream is ever without its expiry. Unlike a transaction, it says what was refused. */
const OPEN_STREAM = `redis.call('XADD', KEYS[1], '*', 'opened', '[]') redis.call('PEXPIRE', KEYS[1], ARGV[1])`;

/**
 * Resolves once `count` workers have each taken a shard and can run it.
 * @param {import('../../../plan/plan.js').Plan} plan
 * @param {number} count
 * @param {AbortSignal} signal
 * @returns {Promise<ShardPort[]>}
 */
export async function recruitWorkers({ settings, endpoint, scenario, protocol, parser }, count, signal) {
  const access = { redis: String(settings.redis), ca: endpoint.ca };
  const connection = await connectRedis(access);
  const queue = new Queue(QUEUE, { connection, prefix: PREFIX, streams: { events: { maxLen: 100 } } });
  // It takes no job. It only runs BullMQ's check for stalled ones, in case no worker is left to do so.
  const watcher = new Worker(QUEUE, null, { ...WORKER_OPTIONS, connection, name: WATCHER, autorun: false });
  const trialId = randomUUID();
  const jobIds = Array.from({ length: count }, (_, shard) => `${trialId}-${shard}`);
  const keys = jobIds.flatMap((jobId) => Object.values(streamsOf(jobId)));
  /** @type {Slot[]} */
  const slots = [];
  const loseAll = (/** @type {unknown} */ error) => slots.forEach((slot) => slot.lose(redisLost(error)));
  const onError = (/** @type {unknown} */ error) => isDenied(error) && loseAll(error);
  queue.on('error', onError);
  watcher.on('error', onError);

  async function post() {
    await Promise.all(keys.map((key) => connection.eval(OPEN_STREAM, 1, key, EXPIRY_MS)));
    const readers = await Promise.allSettled(jobIds.map(() => connectRedis(access)));
    for (const [shard, reader] of readers.entries())
      if (reader.status === 'fulfilled') slots.push(openSlot(connection, reader.value, jobIds[shard]));
    for (const reader of readers) if (reader.status === 'rejected') throw reader.reason;
    // Added together, they are taken together, so two runs never each hold half of the workers.
    await queue.addBulk(
      jobIds.map((jobId, shard) => ({
        name: 'shard',
        data: {
          shard,
          version: VERSION,
          scenario: { name: scenario.name, hash: scenario.hash },
          protocol: { name: protocol.file.name, hash: protocol.file.hash },
          parser: parser && { name: parser.name, hash: parser.hash },
        },
        opts: { jobId, attempts: 1, removeOnComplete: true, removeOnFail: true },
      })),
    );
    await watcher.startStalledCheckTimer();
  }

  async function watch() {
    await Promise.all(keys.map((key) => connection.pexpire(key, EXPIRY_MS)));
    const checks = slots.map(async (slot) => {
      if (slot.isTaken && (await queue.getJobState(slot.jobId)) !== 'active')
        slot.lose(new Failure('generator', 'WORKER_LOST', 'A worker stopped answering.'));
    });
    await Promise.all(checks);
  }
  const watching = setInterval(() => {
    withDeadline(watch(), EXPIRY_MS, 'generator').catch(loseAll);
  }, WATCH_INTERVAL_MS);

  async function closeAll() {
    clearInterval(watching);
    await Promise.all(slots.map((slot) => slot.dismiss()));
    const tidying = [
      connection.del(keys),
      ...jobIds.map((jobId) => queue.remove(jobId)),
      watcher.close(true),
    ];
    await inTime(Promise.allSettled(tidying).then(() => queue.close())).catch(() => {});
    connection.disconnect();
  }

  try {
    await withDeadline(post(), 2 * COMMAND_MS, 'generator');
    const deadline = performance.now() + GATHER_MS;
    while (slots.some((slot) => !slot.isTaken)) {
      signal.throwIfAborted();
      const failure = slots.find((slot) => slot.failure)?.failure;
      if (failure) throw failure;
      if (performance.now() > deadline)
        throw await tooFewWorkers(queue, slots, Number(new URL(access.redis).pathname.slice(1)));
      await sleep(GATHER_POLL_MS);
    }
  } catch (error) {
    await closeAll();
    throw error instanceof Failure && error.code !== 'TIMEOUT' ? error : redisLost(error);
  }
  /** @type {Promise<void> | undefined} */
  let closing;
  return slots.map(({ send, listen }) => ({ send, listen, close: () => (closing ??= closeAll()) }));
}

/**
 * @param {Queue} queue
 * @param {Slot[]} slots
 * @param {number} database BullMQ lists the workers of every database
 */
async function tooFewWorkers(queue, slots, database) {
  const taken = slots.filter((slot) => slot.isTaken).length;
  // A hosted Redis may forbid the command that this needs.
  const listed = await inTime(queue.getWorkers()).catch(() => []);
  const connected = listed.filter(({ rawname, db }) => Number(db) === database && !rawname.endsWith(WATCHER));
  const detail = listed.some(({ db }) => db)
    ? ` Redis lists ${formatCount(connected.length, 'running worker command')}.`
    : '';
  return new Failure(
    'generator',
    'TOO_FEW_WORKERS',
    `Only ${taken} of ${formatCount(slots.length, 'worker')} came within ${GATHER_MS / 1000} s.${detail}`,
  );
}

/**
 * The link to whichever worker takes one shard.
 * @param {import('./redis.js').Connection} writer
 * @param {import('./redis.js').Connection} reader
 * @param {string} jobId
 */
function openSlot(writer, reader, jobId) {
  const { toWorker, toCoordinator } = streamsOf(jobId);
  /** @type {(message: any) => void} */
  let listener = () => {};
  /** @type {(value?: unknown) => void} */
  let onGone = () => {};
  const gone = new Promise((resolve) => (onGone = resolve));
  const lose = (/** @type {Failure} */ failure) => {
    if (slot.failure) return;
    slot.failure = failure;
    listener({ type: 'fatal', isGone: true, failure });
    onGone();
  };
  const link = new StreamLink({
    writer,
    reader,
    from: toCoordinator,
    to: toWorker,
    onLost: lose,
    onMessage(message) {
      if (message.type === 'taken') slot.isTaken = true;
      else if (message.type === 'bye') onGone();
      else if (message.type === 'withdrawn') lose(new Failure('generator', message.code, message.reason));
      else listener(message);
    },
  });
  const slot = {
    jobId,
    lose,
    isTaken: false,
    /** @type {Failure | null} */
    failure: null,
    send: (/** @type {object} */ message) => link.send(message),
    /** @param {(message: any) => void} next */
    listen(next) {
      listener = next;
      if (slot.failure) listener({ type: 'fatal', isGone: true, failure: slot.failure });
    },
    async dismiss() {
      listener = () => {};
      link.send({ type: 'dismissed' });
      if (slot.isTaken) await withDeadline(gone, COMMAND_MS / 2, 'generator').catch(() => {});
      link.close();
    },
  };
  return slot;
}
