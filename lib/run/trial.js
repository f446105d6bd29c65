/** One trial from start to teardown: a server, its shards, and everything they measure going into the stream. */
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, messageOf, toFailure, unlessAborted, withDeadline } from '../base/errors.js';
import { formatCount, formatMs } from '../base/format.js';
import { shardOf } from '../plan/layout.js';
import { planOfTrial } from '../plan/shape.js';
import { openRestartable } from '../target/restartable.js';
import { writeLog } from '../target/server-log.js';
import { openTarget } from '../target/target.js';
import { Admission } from './admission.js';
import { chooseWorkers } from './limits.js';
import { watchServer } from './server-watch.js';
import { setUpShards } from './set-up.js';
import { ShardGroup } from './shard-group.js';
import { givenUpUnder } from './shard-spec.js';
import { watchSuspension } from './suspension.js';

/** @typedef {import('../public.js').Params} Params */
/** @typedef {import('../target/target.js').Target} Target */
/** @typedef {Omit<import('../record/schema.js').Entry<'trial'>, 'trial' | 'shards' | 'givenUp'>} PlannedTrial */
/**
 * @typedef {object} TrialContext what a trial needs from the run around it
 * @property {import('../plan/plan.js').Plan} plan
 * @property {string} folder
 * @property {import('../record/stream.js').Publish} publish
 * @property {AbortSignal} signal the run is interrupted
 * @property {(count: number, signal: AbortSignal) => Promise<import('../generator/messages.js').ShardPort[]>} openShards
 * @property {(text: string) => void} notify
 * @property {ReturnType<typeof import('./identity-pool.js').createIdentityPool>} dealIdentities
 * @property {Target} [lent] a server that another trial has started, and will go on to use
 */

const STOP_MS = 3000;
/** When a server dies, its clients need a moment to find out, and a child process to be reaped. */
const AFTERMATH_MS = 300;
/** From a server that is about to be stopped, only those leave who can do so in a moment. */
const LEAVE_MS = { complete: 120_000, otherwise: 5000, beforeStop: 250 };
/** What a shard may need after that, beyond `--timeout`, to find out whether the server is still there. */
const LAST_CHECK_MS = 15_000;
const WARM_UP_MS = 3000;
/** What is sent this long before a restart may still be on its way when the server ends. */
const RESTART_NOTICE_MS = 1000;
const REST_AFTER_LEAVING_MS = 1000;

export class Trial {
  /** Aborts when the trial is cut short. Its reason is the Failure, unless the run was interrupted. */
  #ending = new AbortController();
  /** @type {Target | null} */
  #target = null;
  /** @type {ShardGroup | null} */
  #shards = null;
  /** @type {Awaited<ReturnType<typeof watchServer>> | null} set once the load starts */
  #watch = null;
  #context;
  #params;
  #planned;
  #number;
  #shardCount;
  #admission;

  /**
   * @param {TrialContext} context
   * @param {PlannedTrial} planned
   * @param {number} number from 1
   */
  constructor(context, planned, number) {
    const { params } = planned;
    const { workers, notice } = chooseWorkers(context.plan, params);
    if (notice) context.notify(notice);
    this.#context = { ...context, plan: planOfTrial(context.plan, planned) };
    this.#planned = planned;
    this.#params = params;
    this.#number = number;
    this.#shardCount = workers;
    this.#admission = new Admission({
      ...params,
      timeoutMs: context.plan.settings.timeoutMs,
      admit: (index) => this.#shards?.send(shardOf(index, params, workers), { type: 'admit', index }),
    });
  }

  /** @returns {Promise<{ failure: Failure | null, madeLoad: boolean }>} */
  async run() {
    const { plan, publish, signal, lent } = this.#context;
    const params = this.#params;
    const interrupt = () => this.#ending.abort();
    signal.addEventListener('abort', interrupt);
    publish('trial', {
      trial: this.#number,
      ...this.#planned,
      shards: this.#shardCount,
      givenUp: givenUpUnder(plan, params),
    });
    const readSuspension = watchSuspension();
    /** @type {import('../public.js').Status} */
    let status = 'complete';
    let failure = null;
    try {
      await this.#load(await this.#setUp());
    } catch (error) {
      this.#ending.abort(toFailure('setup', error));
      failure = await this.#stopLoad();
      status = failure ? 'failed' : 'interrupted';
    }
    signal.removeEventListener('abort', interrupt);
    const suspendedMs = readSuspension();
    try {
      const death = await this.#windDown(status);
      if (death) [status, failure] = ['failed', death];
    } finally {
      await this.#watch?.stop();
      // The server goes first, so that it does not have to announce those who stayed.
      const stopping = lent ? null : this.#target?.stop();
      // One that shuts down gracefully may wait for its clients, though.
      await Promise.race([stopping, sleep(AFTERMATH_MS, null, { ref: false })]);
      await Promise.all([stopping, this.#shards?.close()]);
      const log = !lent && writeLog(this.#logPath, plan.scrub, this.#watch?.moments);
      if (log) publish('log', log);
    }
    const { peakInFlight, peakOnline } = this.#admission;
    publish('trialEnd', {
      status,
      failure: failure?.toJSON() ?? null,
      peakInFlight: params.concurrency ? peakInFlight : null,
      peakOnline,
      suspendedMs,
    });
    return { failure, madeLoad: this.#watch !== null };
  }

  get #logPath() {
    return join(this.#context.folder, 'logs', `server-${this.#number}.log`);
  }

  /** @param {Failure | undefined} failure */
  #fail(failure) {
    if (failure) this.#ending.abort(failure);
  }

  async #setUp() {
    const { plan, openShards, notify, lent } = this.#context;
    const { signal } = this.#ending;
    const logPath = this.#logPath;
    const open = this.#params.restartAtMs ? openRestartable : openTarget;
    const target = (this.#target = lent ?? (await open({ plan, params: this.#params, logPath, notify })));
    target.ready.catch((error) => this.#fail(toFailure('setup', error)));
    target.died.then(
      (failure) => this.#fail(failure),
      () => {},
    );

    if (this.#planned.warmUp) await this.#warmUp(target, this.#planned.warmUp);
    const shards = (this.#shards = new ShardGroup(await openShards(this.#shardCount, signal), {
      onEntry: (entry) => this.#take(entry),
      onNotice: notify,
      onSecrets: plan.scrub.learn,
      onBarrier: async ({ marks }) => {
        if (marks) await this.#watch?.mark(marks);
        if (marks === 'act')
          this.#restartInTime(target).catch((error) => this.#fail(toFailure('setup', error)));
      },
      onFailure: (failure) => this.#fail(failure),
    }));
    return {
      target,
      shards,
      ...(await setUpShards(this.#context, this.#params, shards, target.ready, signal)),
    };
  }

  /**
   * The same load once before, of which nothing is recorded.
   * @param {Target} lent
   * @param {number} clients
   */
  async #warmUp(lent, clients) {
    const { plan } = this.#context;
    const { signal } = this.#ending;
    const { connections, durationMs } = this.#params;
    const params = {
      ...this.#params,
      connections: Math.min(connections, clients),
      durationMs: durationMs && Math.min(durationMs, WARM_UP_MS),
      stages: null,
      restartAtMs: null,
    };
    const unprofiled = { ...plan, settings: { ...plan.settings, profile: false } };
    await new Trial(
      { ...this.#context, plan: unprofiled, signal, lent, publish() {} },
      { params },
      this.#number,
    ).run();
    signal.throwIfAborted();
  }

  /** @param {{ target: Target, shards: ShardGroup, firstGoesAlone: boolean }} ready */
  async #load({ target, shards, firstGoesAlone }) {
    this.#watch = await watchServer(this.#context, target, {
      number: this.#number,
      durationMs: this.#params.durationMs,
      online: () => this.#admission.online,
    });
    shards.broadcast({ type: 'start' });
    this.#admission.begin(firstGoesAlone);
    await unlessAborted(shards.replies('done'), this.#ending.signal);
  }

  /** @param {Target} target */
  async #restartInTime({ restart }) {
    const { restartAtMs } = this.#params;
    const { signal } = this.#ending;
    if (!restartAtMs || !restart) return;
    const tell = (/** @type {import('../generator/restart.js').Step} */ step) =>
      this.#shards?.broadcast({ type: 'restart', step });
    const note = (/** @type {number} */ atMs, /** @type {number | null} */ upMs) =>
      signal.aborted || this.#context.publish('restart', { atMs, upMs });

    await sleep(Math.max(0, restartAtMs - RESTART_NOTICE_MS), null, { signal });
    tell('notice');
    await sleep(Math.min(restartAtMs, RESTART_NOTICE_MS), null, { signal });
    const atMs = Number(this.#watch?.elapsedMs());
    note(atMs, null);
    tell('stopping');
    const onUp = () => {
      note(atMs, Number(this.#watch?.elapsedMs()));
      tell('up');
    };
    await restart(() => tell('gone'), onUp).catch((error) => {
      throw new Failure(
        'server',
        'SERVER_DIED',
        `The server did not come up after the restart: ${messageOf(error)}`,
      );
    });
  }

  /** @param {import('../record/schema.js').ShardEntry} entry */
  #take(entry) {
    const admission = this.#admission;
    if (entry.type === 'connection') {
      this.#fail(admission.noteJoin(entry));
      if (!this.#ending.signal.aborted) admission.fill();
      if (admission.isOver) this.#shards?.broadcast({ type: 'admitted' });
    }
    if (entry.type === 'tick') this.#fail(admission.noteTick(entry));
    this.#watch?.note(entry);
    this.#context.publish(entry.type, entry);
  }

  /** @returns {Promise<Failure | null>} why the trial was cut short, with how far it had got */
  async #stopLoad() {
    const { reason } = this.#ending.signal;
    let failure = reason instanceof Failure ? reason : null;
    if (!this.#watch || !this.#shards || !this.#target) return failure;
    const { joined } = this.#admission;
    const when = `${formatMs(this.#watch.elapsedMs())} into the trial, with ${formatCount(joined, 'client')} joined${joined === 0 && failure?.code === 'SERVER_DIED' ? ', after one had come and left as a probe' : ''}`;
    if (failure?.stage === 'server') {
      await sleep(AFTERMATH_MS);
      // A process's own exit tells more than what its clients noticed.
      failure = await Promise.race([this.#target.died, sleep(0, failure)]);
    }
    this.#shards.broadcast({ type: 'stop', pings: failure?.code === 'NO_PROGRESS' });
    await withDeadline(this.#shards.replies('done'), STOP_MS, 'generator').catch(() => {});
    return failure && withContext(failure, when);
  }

  /**
   * The figures end before anyone leaves, but a server that dies of the leaving has still failed.
   * @param {import('../public.js').Status} status
   * @returns {Promise<Failure | undefined>}
   */
  async #windDown(status) {
    const { plan, signal, lent } = this.#context;
    const [watch, shards, target] = [this.#watch, this.#shards, this.#target];
    if (!watch || !shards || !target) return;
    await watch.mark('end');
    if (plan.settings.profile) await watch.saveProfile();
    const isComplete = status === 'complete';
    if (plan.command === 'forecast' && isComplete && !lent && !this.#planned.role)
      await watch.readWhileOnline();
    const watchesMemory = plan.scenario.watchesMemory && isComplete;
    if (!watchesMemory) await watch.stop();
    if (plan.target.isFresh && !isComplete) return;

    const mayStay = plan.target.isFresh && !watchesMemory && !lent;
    const limitMs = mayStay ? LEAVE_MS.beforeStop : isComplete ? LEAVE_MS.complete : LEAVE_MS.otherwise;
    shards.broadcast({ type: 'leave', limitMs, mayStay, aftermathMs: isComplete ? AFTERMATH_MS : null });
    // An interruption while they leave cuts the wait short.
    const interrupted = new Promise((done) =>
      signal.addEventListener('abort', () => setTimeout(done, LEAVE_MS.otherwise).unref(), { once: true }),
    ).then(() => []);
    const replies = await withDeadline(
      Promise.race([shards.replies('left'), interrupted]),
      limitMs + (isComplete ? plan.settings.timeoutMs + LAST_CHECK_MS : STOP_MS),
      'generator',
    ).catch(() => []);
    if (!isComplete || signal.aborted) return;

    if (watchesMemory) watch.markLeft();
    const noticed = replies.find(({ failure }) => failure)?.failure;
    if (noticed || watchesMemory) await sleep(noticed ? AFTERMATH_MS : REST_AFTER_LEAVING_MS);
    if (watchesMemory) await watch.readAfterLeaving();
    // The end of a process that is not our child shows only when it is read.
    else if (plan.settings.pid) await target.read?.(true);
    const exit = await Promise.race([target.died, sleep(0)]);
    if (exit) return withContext(exit, 'when its clients left');
    return noticed && Failure.from(noticed);
  }
}

/**
 * @param {Failure} failure
 * @param {string} when
 */
function withContext({ stage, code, headline, more }, when) {
  return new Failure(stage, code, `${headline.replace(/\.$/, '')}, ${when}.`, more);
}
