/** `signalbench worker`: takes shards from Redis and runs each in a process of its own. */
import { once } from 'node:events';
import { hostname } from 'node:os';
import { Worker } from 'bullmq';
import { messageOf, unlessAborted } from '../../../base/errors.js';
import { formatCount } from '../../../base/format.js';
import { VERSION } from '../../../base/product.js';
import { bundledNames, findModule } from '../../../plan/modules.js';
import { forkShard } from '../local.js';
import { QUEUE, WORKER_OPTIONS, connectRedis, inTime, isDenied, redisLost, streamsOf } from './redis.js';
import { StreamLink } from './stream-link.js';

/** @typedef {import('./redis.js').ShardJob} ShardJob */
/**
 * @typedef {import('./redis.js').RedisAccess & {
 *   slots: number,
 *   offered: import('../../../plan/modules.js').ModuleFile[],
 *   localAddresses: string[],
 * }} WorkerConfig
 */

/**
 * Works until the signal aborts. Redis must be there at the start; if it goes later, the worker waits for it.
 * @param {WorkerConfig} config
 * @param {(text: string) => void} say
 * @param {AbortSignal} signal
 */
export async function work(config, say, signal) {
  const connection = await connectRedis(config, { reconnects: true });
  const denial = new AbortController();
  const onError = (/** @type {unknown} */ error) => {
    if (isDenied(error)) denial.abort(redisLost(error));
  };
  /** @type {Set<Promise<void>>} */
  const running = new Set();
  /** @param {import('bullmq').Job<ShardJob>} job */
  function processor({ id, data }) {
    const task = serveJob(String(id), data, config, say, signal)
      .catch((error) => (isDenied(error) ? onError(error) : say(`A shard failed: ${messageOf(error)}`)))
      .finally(() => running.delete(task));
    running.add(task);
    return task;
  }
  const options = { ...WORKER_OPTIONS, connection, concurrency: config.slots, runRetryDelay: 2000 };
  const worker = new Worker(QUEUE, processor, options).on('error', onError);
  try {
    await inTime(worker.waitUntilReady()).catch((error) => Promise.reject(redisLost(error)));
    const sayReady = () =>
      say(
        `Waiting for work from ${new URL(config.redis).host}, ${formatCount(config.slots, 'shard')} at a time`,
      );
    const watchForLoss = () => connection.once('reconnecting', () => say('Redis was lost; trying again'));
    connection.on('ready', sayReady).on('ready', watchForLoss);
    watchForLoss();
    sayReady();
    if (!signal.aborted) await unlessAborted(once(signal, 'abort'), denial.signal);
  } finally {
    // Closing waits for Redis, which may be gone. The shards end without it.
    await Promise.all([inTime(worker.close()).catch(() => {}), ...running]);
    connection.disconnect();
  }
}

/**
 * @param {string} id
 * @param {ShardJob} job
 * @param {WorkerConfig} config
 * @param {(text: string) => void} say
 * @param {AbortSignal} signal
 */
async function serveJob(id, job, config, say, signal) {
  const writer = await connectRedis(config);
  try {
    // A coordinator that was killed leaves its jobs behind, but not its streams.
    if (!(await inTime(writer.exists(streamsOf(id).toWorker)))) return;
    say(`Running shard ${job.shard + 1} of the ${job.scenario.name} scenario`);
    say(`Shard ${job.shard + 1} ${await runJob(id, job, writer, config, signal)}`);
  } finally {
    writer.disconnect();
  }
}

/**
 * Code never comes over Redis: a worker runs only its own copies of a scenario, a protocol and a parser.
 * @param {ShardJob} job
 * @param {WorkerConfig} config
 */
function matchJob(job, { offered }) {
  if (job.version !== VERSION)
    return { refusal: `has signalbench ${VERSION}, and the coordinator ${job.version}` };
  /** @type {Record<string, import('../../../plan/modules.js').ModuleFile | null>} */
  const modules = { parser: null };
  for (const kind of /** @type {const} */ (['scenario', 'protocol', 'parser'])) {
    if (kind === 'parser' && !job.parser) continue;
    const { name, hash } = /** @type {import('./redis.js').Wanted} */ (job[kind]);
    const named = [...offered.flatMap((each) => (each.kind === kind ? each.path : [])), ...bundledNames(kind)]
      .map((typed) => findModule(kind, typed))
      .filter((each) => each.name === name);
    const module = named.find((each) => each.hash === hash);
    if (!module)
      return { refusal: `has ${named.length > 0 ? 'another version of the' : 'no'} ${kind} "${name}"` };
    modules[kind] = module;
  }
  return { modules };
}

/**
 * @param {string} id
 * @param {ShardJob} job
 * @param {import('./redis.js').Connection} writer
 * @param {WorkerConfig} config
 * @param {AbortSignal} signal
 * @returns {Promise<string>} how it ended
 */
async function runJob(id, job, writer, config, signal) {
  const { toWorker, toCoordinator } = streamsOf(id);
  const { modules, refusal } = matchJob(job, config);
  const reader = await connectRedis(config);
  const shard = modules && forkShard((text) => process.stderr.write(text));
  /** @type {(ending: { text: string, lastWord?: object, failure?: Error }) => void} */
  let end = () => {};
  /** @type {Promise<Parameters<typeof end>[0]>} */
  const ended = new Promise((resolve) => (end = resolve));
  /** @type {(code: string, what: string) => void} */
  const withdraw = (code, what) =>
    end({
      text: `was given up: this worker ${what}`,
      lastWord: { type: 'withdrawn', code, reason: `The worker on ${hostname()} ${what}.` },
    });
  const onStop = () => withdraw('WORKER_LOST', 'was stopped');

  const link = new StreamLink({
    writer,
    reader,
    from: toWorker,
    to: toCoordinator,
    onLost: (failure) => end({ text: 'stopped: its coordinator or Redis has gone', failure }),
    onMessage(message) {
      if (message.type === 'dismissed') return end({ text: 'is done', lastWord: { type: 'bye' } });
      if (message.type === 'init')
        Object.assign(message.spec, modules, { localAddresses: config.localAddresses });
      shard?.send(message);
    },
  });
  shard?.listen((message) => link.send(message));
  signal.addEventListener('abort', onStop);
  if (refusal) withdraw('WORKER_MISMATCH', refusal);
  else if (signal.aborted) onStop();
  else link.send({ type: 'taken' });

  const { text, lastWord, failure } = await ended;
  signal.removeEventListener('abort', onStop);
  await shard?.close();
  if (lastWord) link.send(lastWord);
  await inTime(link.flush()).catch(() => {});
  link.close();
  if (isDenied(failure)) throw failure;
  return text;
}
