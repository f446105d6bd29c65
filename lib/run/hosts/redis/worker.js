/** `signalbench worker`: takes shards from Redis and runs each in a process of its own. */
import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'bullmq';
import { messageOf, withDeadline } from '../../../base/errors.js';
import { formatCount } from '../../../base/format.js';
import { VERSION } from '../../../base/product.js';
import { bundledNames, findModule } from '../../../plan/modules.js';
import { forkShard } from '../local.js';
import { COMMAND_MS, PREFIX, callChannel, connectRedis, streamsOf, sweep } from './redis.js';
import { StreamLink } from './stream-link.js';

/** @typedef {import('./coordinator.js').ShardJob} ShardJob */
/**
 * @typedef {import('./redis.js').RedisAccess & {
 *   slots: number,
 *   scenarios: import('../../../plan/modules.js').ModuleFile[],
 *   localAddresses: string[],
 * }} WorkerConfig
 */

const RECONNECT_MS = 2000;
const KEEP_ALIVE_MS = 10_000;

/**
 * Works until the signal aborts. Redis must be there at the start; if it goes later, the worker waits for it.
 * @param {WorkerConfig} config
 * @param {(text: string) => void} say
 * @param {AbortSignal} signal
 */
export async function work(config, say, signal) {
  /** @type {Set<Promise<unknown>>} */
  const running = new Set();
  for (
    let hasConnected = false;
    !signal.aborted;
    await sleep(RECONNECT_MS, null, { signal }).catch(() => {})
  ) {
    /** @type {import('ioredis').Redis | undefined} */
    let subscriber;
    /** @type {NodeJS.Timeout | undefined} */
    let keepAlive;
    try {
      const listening = (subscriber = await connectRedis(config));
      await listening.subscribe(callChannel(listening));
      keepAlive = setInterval(
        () =>
          withDeadline(listening.ping(), COMMAND_MS, 'generator').catch((error) =>
            listening.emit('error', error),
          ),
        KEEP_ALIVE_MS,
      );
      hasConnected = true;
      say(
        `Waiting for work from ${new URL(config.redis).host}, ${formatCount(config.slots, 'shard')} at a time`,
      );
      for await (const [, id] of on(listening, 'message', { signal, close: ['end'] })) {
        if (running.size >= config.slots || !/^[\w-]+$/.test(id)) continue;
        const task = serveCall(id, config, say, signal).catch((error) =>
          say(`A shard failed: ${messageOf(error)}`),
        );
        running.add(task);
        task.finally(() => running.delete(task));
      }
      say('Redis was lost; trying again');
    } catch (error) {
      if (!hasConnected) throw error;
    } finally {
      clearInterval(keepAlive);
      subscriber?.disconnect();
    }
  }
  await Promise.all(running);
}

/**
 * @param {string} id the name of a trial's queue
 * @param {WorkerConfig} config
 * @param {(text: string) => void} say
 * @param {AbortSignal} signal
 */
async function serveCall(id, config, say, signal) {
  const redis = await connectRedis(config);
  try {
    // With no check for stalled jobs, nothing ever hands this one to a second worker.
    const queue = new Worker(id, null, {
      connection: redis,
      prefix: PREFIX,
      skipStalledCheck: true,
      maxStalledCount: 0,
    }).on('error', () => {});
    const job = await withDeadline(
      queue.getNextJob(randomUUID(), { block: false }),
      COMMAND_MS,
      'generator',
    ).finally(() => queue.close(true));
    if (!job) return;
    say(`Running shard ${job.data.shard + 1} of the ${job.data.scenario.name} scenario`);
    const ending = await runJob(id, job.data, redis, config, signal);
    say(`Shard ${job.data.shard + 1} ${ending}`);
  } finally {
    redis.disconnect();
  }
}

/**
 * Code never comes over Redis: a worker runs only its own copy of a scenario.
 * @param {ShardJob} job
 * @param {WorkerConfig} config
 */
function matchJob({ version, scenario: { name, hash } }, { scenarios }) {
  if (version !== VERSION) return { refusal: `has signalbench ${VERSION}, and the coordinator ${version}` };
  const named = [...scenarios.map(({ path }) => path), ...bundledNames('scenario')]
    .map((typed) => findModule('scenario', typed))
    .filter((each) => each.name === name);
  const scenario = named.find((each) => each.hash === hash);
  return scenario
    ? { scenario }
    : { refusal: `has ${named.length > 0 ? 'another version of the' : 'no'} scenario "${name}"` };
}

/**
 * @param {string} id
 * @param {ShardJob} job
 * @param {import('ioredis').Redis} writer
 * @param {WorkerConfig} config
 * @param {AbortSignal} signal
 * @returns {Promise<string>} how it ended
 */
async function runJob(id, job, writer, config, signal) {
  const { toWorker, toCoordinator } = streamsOf(id, job.shard);
  const { scenario, refusal } = matchJob(job, config);
  const reader = await connectRedis(config);
  const shard = scenario && forkShard((text) => process.stderr.write(text));
  /** @type {(ending: { text: string, lastWord?: object }) => void} */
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
    ...{ writer, reader, from: toWorker, to: toCoordinator },
    onLost: () => end({ text: 'stopped: its coordinator or Redis has gone' }),
    onMessage(message) {
      if (message.type === 'dismissed') return end({ text: 'is done', lastWord: { type: 'bye' } });
      if (message.type === 'init')
        Object.assign(message.spec, {
          scenario,
          protocol: findModule('protocol', basename(message.spec.protocol.name, '.js')),
          localAddresses: config.localAddresses,
        });
      shard?.send(message);
    },
  });
  link.expectBeats();
  shard?.listen((message) => link.send(message));
  signal.addEventListener('abort', onStop);
  if (refusal) withdraw('WORKER_MISMATCH', refusal);
  else if (signal.aborted) onStop();
  else link.send({ type: 'taken' });

  const { text, lastWord } = await ended;
  signal.removeEventListener('abort', onStop);
  await shard?.close();
  if (lastWord) link.send(lastWord);
  await withDeadline(link.flush(), COMMAND_MS, 'generator').catch(() => {});
  link.close();
  // With the coordinator gone, nobody else is left to tidy up.
  if (!lastWord) await sweep(writer, id);
  return text;
}
