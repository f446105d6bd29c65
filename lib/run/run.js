/** Runs a plan's trials, one after another, into one record. */
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { UsageError } from '../base/errors.js';
import { formatNumber } from '../base/format.js';
import { interleave } from '../plan/sweep.js';
import { createFolder } from '../record/folder.js';
import { addLine, startRun } from '../record/stored-run.js';
import { createStream } from '../record/stream.js';
import { RecordWriter } from '../record/writer.js';
import { watchProcess } from '../target/process-tree.js';
import { describeRun } from './header.js';
import { createIdentityPool } from './identity-pool.js';
import { clientsPerProcess, descriptorLimit, ulimitRemedy } from './limits.js';
import { forkShard } from './hosts/local.js';
import { Trial } from './trial.js';

/** @typedef {import('../plan/plan.js').Plan} Plan */
/**
 * @typedef {object} RunHooks
 * @property {AbortSignal} [signal]
 * @property {import('../outputs/output.js').Output[]} [outputs]
 * @property {(text: string) => void} [onPrint] gets what a scenario prints
 * @property {(run: import('../record/stored-run.js').StoredRun) => Iterable<import('./trial.js').PlannedTrial>} [chooseTrials]
 *   chooses each trial from what the run holds so far, in place of the plan's variants
 * @property {import('../record/schema.js').Entry<'run'>['baseline']} [baseline] is stored with the run
 * @property {typeof import('../analysis/judge/abort.js').watchThresholds} [watchThresholds] for --abort-on-fail
 * @property {(plan: Plan, count: number, signal: AbortSignal) => Promise<import('../generator/messages.js').ShardPort[]>} [recruit]
 *   finds generators elsewhere than on this machine
 */

/** No later trial would get further. */
const UNREACHABLE = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'ENETUNREACH'];
const HOPELESS = ['WRONG_PROTOCOL', 'NOT_AS_EXPECTED', 'TOO_FEW_WORKERS', 'WORKER_MISMATCH', 'REDIS_LOST'];

/**
 * @param {Plan} plan
 * @param {RunHooks} hooks
 * @returns {Promise<{ folder: string, writeError: string | null }>}
 */
export async function runTrials(
  plan,
  { outputs = [], onPrint, chooseTrials, recruit, baseline, watchThresholds, ...hooks },
) {
  const { settings, command } = plan;
  const isSearch = command !== 'run';
  await refuseImpossible(plan);
  const folder = createFolder(settings.out, isSearch ? command : plan.scenario.name);
  const header = { ...describeRun(plan, isSearch ? ceilingOf(plan) : null), baseline };
  const record = new RecordWriter(folder, header);
  const soFar = startRun(folder, header);
  const watch = watchThresholds?.(plan, header);
  /** Ends the trial under way as an interruption would, so its clients leave gently. Its reason is an `abort` entry. */
  let cutShort = new AbortController();
  const publish = createStream(plan.scrub, [
    (line) => record.write(line),
    (line) => chooseTrials && addLine(soFar, line),
    ...outputs.map((output) => output.onLine),
    (line) => {
      const abort = watch?.(line);
      if (abort) cutShort.abort(abort);
    },
  ]);
  const signal = AbortSignal.any([record.failed, ...(hooks.signal ? [hooks.signal] : [])]);

  const told = new Set();
  const notify = (/** @type {string} */ text) => {
    if (!told.has(text)) publish('notice', { text });
    told.add(text);
  };
  plan.notices.forEach(notify);
  const dealIdentities = createIdentityPool(plan, notify);

  /** @type {import('./trial.js').TrialContext['openShards']} */
  const openShards = async (count, trialSignal) => {
    if (recruit) return recruit(plan, count, trialSignal);
    return Array.from({ length: count }, () => forkShard((text) => onPrint?.(plan.scrub(text))));
  };
  const context = { plan, folder, publish, openShards, notify, dealIdentities };

  const schedule = isSearch ? [] : interleave(plan.variants, settings.repeat);
  let number = 0;
  let hasFailed = false;
  let needsRest = false;
  let isAborted = false;
  try {
    /** @type {Iterable<import('./trial.js').PlannedTrial>} */
    const trials = chooseTrials?.(soFar) ?? schedule.map((params) => ({ params }));
    for (const planned of trials) {
      if (needsRest) await sleep(settings.settleMs, null, { signal }).catch(() => {});
      if (signal.aborted) break;
      cutShort = new AbortController();
      const ending = AbortSignal.any([signal, cutShort.signal]);
      setMaxListeners(0, ending);
      const { failure, madeLoad } = await new Trial({ ...context, signal: ending }, planned, ++number).run();
      // A trial that failed was ending in any case, so all that an abort can do then is spare the later ones.
      if (cutShort.signal.aborted && (!failure || number < schedule.length)) {
        publish('abort', { ...cutShort.signal.reason, ...(failure && { atMs: null }) });
        // A search goes on to other counts.
        isAborted = !isSearch;
      }
      // A search expects to break the server, and can do without a profile or an experiment.
      hasFailed ||= Boolean(failure) && !(isSearch && (failure?.stage === 'server' || planned.role));
      needsRest = !plan.target.isFresh && madeLoad;
      // A server that has answered before may only be recovering from the last trial.
      const isUnreachable =
        failure?.stage === 'connect' &&
        (UNREACHABLE.includes(failure.code) || (failure.code === 'TIMEOUT' && number === 1));
      if (signal.aborted || isAborted) break;
      if ((!plan.target.isFresh && isUnreachable) || HOPELESS.includes(String(failure?.code))) {
        if (number < schedule.length)
          notify(`The other ${schedule.length - number} of ${schedule.length} trials were not tried.`);
        break;
      }
    }
    publish('end', {
      status: signal.aborted || isAborted ? 'interrupted' : hasFailed ? 'failed' : 'complete',
    });
  } finally {
    record.close();
    for (const output of outputs) output.close();
  }
  return { folder, writeError: record.failed.aborted ? record.failed.reason : null };
}

/** @param {Plan} plan */
async function refuseImpossible({ settings, target, variants, command }) {
  if (settings.pid && !(await watchProcess(settings.pid)())) {
    throw new UsageError(
      `--pid: there is no process ${settings.pid} to read; for a server on another machine, use --metrics-url`,
    );
  }
  // A server that we start inherits the limit, and would fail in ways that look like its own.
  const tooMany =
    command === 'run' &&
    target.isFresh &&
    target.isLocal &&
    variants.find((params) => params.connections > clientsPerProcess(params));
  if (tooMany) {
    throw new UsageError(
      `The tester's limit of ${descriptorLimit()} open files, which the server inherits, is too low for ${formatNumber(tooMany.connections)} clients; ${ulimitRemedy(tooMany)}`,
    );
  }
}

/** @param {Plan} plan */
function ceilingOf({ settings, target, identities, variants }) {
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
      clients: target.isFresh && target.isLocal ? descriptors : Infinity,
      limitedBy: 'generator',
      reason: `the tester's limit of open files stopped the search; ${remedy}`,
    },
  ].sort((a, b) => a.clients - b.clients)[0];
}
