/** Runs a plan's trials, one after another, into one record. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../base/errors.js';
import { formatNumber, printable } from '../base/format.js';
import { interleave } from '../plan/sweep.js';
import { createFolder } from '../record/folder.js';
import { RecordWriter } from '../record/writer.js';
import { watchProcess } from '../target/process-tree.js';
import { describeRun } from './header.js';
import { createIdentityPool } from './identity-pool.js';
import { clientsPerProcess, descriptorLimit, ulimitRemedy } from './limits.js';
import { forkShard } from './hosts/local.js';
import { Trial } from './trial.js';

/** @typedef {import('../plan/plan.js').Plan} Plan */
/** @typedef {import('../public.js').Params} Params */
/**
 * @typedef {object} StudyHooks
 * @property {AbortSignal} [signal]
 * @property {(trial: Trial, total: number | null) => void} [onTrial] `total` is unknown in a search
 * @property {(text: string) => void} [onNotice]
 * @property {(text: string) => void} [onOutput] what a scenario prints
 */

/** No later trial would get further. */
const UNREACHABLE = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH'];
const NO_WORKERS = ['TOO_FEW_WORKERS', 'WORKER_MISMATCH', 'REDIS_LOST'];

/**
 * @param {Plan} plan
 * @param {StudyHooks} hooks
 * @param {typeof import('./hosts/redis/coordinator.js').recruitWorkers} [recruit] finds shards elsewhere than here
 * @returns {Promise<{ folder: string, writeError: string | null }>}
 */
export async function runStudy(plan, hooks, recruit) {
  const { settings, command } = plan;
  const ceiling = command === 'capacity' ? ceilingOf(plan) : null;
  await refuseImpossible(plan);
  const folder = createFolder(settings.out, command === 'capacity' ? 'capacity' : plan.scenario.name);
  const record = new RecordWriter(folder, describeRun(plan, ceiling), plan.scrub);
  const signal = AbortSignal.any([record.failed, ...(hooks.signal ? [hooks.signal] : [])]);
  setMaxListeners(0, signal);

  const told = new Set();
  const notify = (/** @type {string} */ text) => {
    if (told.has(text)) return;
    told.add(text);
    record.write('notice', { text });
    hooks.onNotice?.(printable(plan.scrub(text)));
  };
  plan.notices.forEach(notify);
  const dealIdentities = createIdentityPool(plan, notify);

  /** @type {import('./trial.js').Study['openShards']} */
  const openShards = async (count, trialSignal) => {
    if (recruit) return recruit(plan, count, trialSignal);
    return Array.from({ length: count }, () => forkShard((text) => hooks.onOutput?.(plan.scrub(text))));
  };

  const schedule = command === 'run' ? interleave(plan.variants, settings.repeat) : null;
  const order = schedule ?? (await import('./capacity-search.js')).searchCapacity(plan, record);
  let number = 0;
  let hasFailed = false;
  let needsRest = false;
  try {
    for await (const params of order) {
      if (needsRest) await sleep(settings.settleMs, null, { signal }).catch(() => {});
      if (signal.aborted) break;
      const trial = new Trial({ plan, record, signal, openShards, notify, dealIdentities }, params, ++number);
      hooks.onTrial?.(trial, schedule?.length ?? null);
      const { failure, madeLoad } = await trial.run();
      // A search expects to break the server.
      hasFailed ||= Boolean(failure) && !(command === 'capacity' && failure?.stage === 'server');
      needsRest = plan.serverStaysUp && madeLoad;
      // A server that has answered before may only be recovering from the last trial.
      const isUnreachable =
        failure?.stage === 'connect' &&
        (UNREACHABLE.includes(failure.code) || (failure.code === 'TIMEOUT' && number === 1));
      if (signal.aborted) break;
      if ((plan.serverStaysUp && isUnreachable) || NO_WORKERS.includes(String(failure?.code))) {
        if (schedule && number < schedule.length)
          notify(`The other ${schedule.length - number} of ${schedule.length} trials were not tried.`);
        break;
      }
    }
    record.write('end', { status: signal.aborted ? 'interrupted' : hasFailed ? 'failed' : 'complete' });
  } finally {
    record.close();
  }
  return { folder, writeError: record.failed.aborted ? record.failed.reason : null };
}

/** @param {Plan} plan */
async function refuseImpossible({ settings, variants, command }) {
  if (settings.pid && !(await watchProcess(settings.pid)())) {
    throw new UsageError(
      `--pid: there is no process ${settings.pid} to read; for a server on another machine, use --metrics-url`,
    );
  }
  // A server that we start inherits the limit, and would fail in ways that look like its own.
  const tooMany =
    command === 'run' &&
    !settings.url &&
    variants.find((params) => params.connections > clientsPerProcess(params));
  if (tooMany) {
    throw new UsageError(
      `The tester's limit of ${descriptorLimit()} open files, which the server inherits, is too low for ${formatNumber(tooMany.connections)} clients; ${ulimitRemedy(tooMany)}`,
    );
  }
}

/** @param {Plan} plan */
function ceilingOf({ settings, identities, variants }) {
  const descriptors = Math.min(...variants.map(clientsPerProcess));
  const remedy = ulimitRemedy({ ...variants[0], connections: settings.maxConnections });
  return [
    {
      clients: settings.maxConnections,
      limitedBy: 'ceiling',
      reason: 'the search reached its own ceiling; raise --max-connections',
    },
    {
      clients: identities?.length ?? Infinity,
      limitedBy: 'ceiling',
      reason: 'the search ran out of identities; add rows to --users',
    },
    {
      clients: settings.url ? Infinity : descriptors,
      limitedBy: 'generator',
      reason: `the tester's limit of open files stopped the search; ${remedy}`,
    },
  ].sort((a, b) => a.clients - b.clients)[0];
}
