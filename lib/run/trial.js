/** One trial from start to teardown: a server, its shards, and everything they measure going into the record. */
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, toFailure, withDeadline } from '../base/errors.js';
import { formatCount, formatMs } from '../base/format.js';
import { shardOf } from '../plan/layout.js';
import { startSampler } from '../target/sampler.js';
import { openTarget } from '../target/target.js';
import { Admission } from './admission.js';
import { chooseWorkers } from './limits.js';
import { setUpShards } from './set-up.js';
import { ShardGroup } from './shard-group.js';

/** @typedef {import('../public.js').Params} Params */
/** @typedef {import('../target/target.js').Target} Target */
/**
 * @typedef {object} Study what a trial needs from the run around it
 * @property {import('../plan/plan.js').Plan} plan
 * @property {import('../record/writer.js').RecordWriter} record
 * @property {AbortSignal} signal
 * @property {(count: number, signal: AbortSignal) => Promise<import('../generator/messages.js').ShardLink[]>} openShards
 * @property {(text: string) => void} notify
 * @property {ReturnType<typeof import('./identity-pool.js').createIdentityPool>} dealIdentities
 */

const STOP_MS = 3000;
/** When a server dies, its clients need a moment to find out, and a child process to be reaped. */
const AFTERMATH_MS = 300;
const LEAVE_MS = { complete: 120_000, otherwise: 5000 };
const MEMORY_READINGS = 9;
const REST_AFTER_LEAVING_MS = 1000;

export class Trial {
  /** @type {'starting' | 'joining' | 'draining' | 'acting' | 'leaving'} */
  phase = 'starting';
  /** @type {Record<string, number>} the scenario's counters so far */
  counters = {};
  /** @type {number | null} */
  actingSince = null;
  /** @type {Failure | null} */
  #failure = null;
  #ended = new AbortController();
  /** @type {Promise<never>} rejects when the trial is cut short */
  #cutShort = new Promise((_, reject) => this.#ended.signal.addEventListener('abort', reject));
  /** @type {Target | null} */
  #target = null;
  /** @type {ShardGroup | null} */
  #shards = null;
  /** @type {Awaited<ReturnType<typeof startSampler>> | null} */
  #sampler = null;
  /** @type {NodeJS.Timeout | undefined} */
  #memoryTimer;
  #isClosed = false;
  #study;
  #shardCount;

  /**
   * @param {Study} study
   * @param {Params} params
   * @param {number} number from 1
   */
  constructor(study, params, number) {
    const { workers, notice } = chooseWorkers(study.plan, params);
    if (notice) study.notify(notice);
    this.#study = study;
    this.#shardCount = workers;
    this.params = params;
    this.number = number;
    this.admission = new Admission({
      ...params,
      timeoutMs: study.plan.settings.timeoutMs,
      firstGoesAlone: false,
      admit: (index) => this.#shards?.send(shardOf(index, params, workers), { type: 'admit', index }),
    });
    this.#cutShort.catch(() => {});
  }

  /** @returns {Promise<{ status: import('../public.js').Status, failure: Failure | null, madeLoad: boolean }>} */
  async run() {
    const { record, signal } = this.#study;
    const interrupt = () => this.#ended.abort();
    signal.addEventListener('abort', interrupt);
    record.write('trial', { trial: this.number, params: this.params, shards: this.#shardCount });
    /** @type {import('../public.js').Status} */
    let status = 'complete';
    try {
      await this.#setUp();
      await this.#load();
    } catch (error) {
      if (!this.#ended.signal.aborted) this.#fail(toFailure('setup', error));
      status = this.#failure ? 'failed' : 'interrupted';
      await this.#stopLoad();
    }
    signal.removeEventListener('abort', interrupt);
    const failure = status === 'failed' ? this.#failure : null;
    try {
      if (this.#sampler) await this.#windDown(status);
    } finally {
      this.#isClosed = true;
      await this.#sampler?.stop();
      // The server goes first, so that it never has to announce the leavers.
      await this.#target?.stop();
      await this.#shards?.close();
    }
    const { peakInFlight, peakOnline } = this.admission;
    record.write('trialEnd', {
      status,
      failure: failure?.toJSON() ?? null,
      peakInFlight: this.params.rate ? null : peakInFlight,
      peakOnline,
    });
    return { status, failure, madeLoad: this.#sampler !== null };
  }

  /**
   * @param {Failure | undefined} failure
   * @param {boolean} [knowsBetter] a process's own exit tells more than what its clients noticed
   */
  #fail(failure, knowsBetter = false) {
    if (!failure || (this.#ended.signal.aborted && !(knowsBetter && this.#failure?.stage === 'server')))
      return;
    const { stage, code, message } = failure;
    const when =
      this.#sampler &&
      `${formatMs(this.#sampler.elapsedMs())} into the trial, with ${formatCount(this.admission.joined, 'client')} joined`;
    this.#failure = when
      ? new Failure(
          stage,
          code,
          message.replace(/\.( |$)|$/, (_, rest = '') => `, ${when}.${rest}`),
        )
      : failure;
    this.#ended.abort();
  }

  async #setUp() {
    const { plan, record, openShards } = this.#study;
    const logPath = join(record.folder, 'logs', `server-${this.number}.log`);
    const target = (this.#target = await openTarget({ plan, params: this.params, logPath }));
    target.ready.catch((error) => this.#fail(toFailure('setup', error)));
    target.died.then(
      (failure) => this.#fail(failure, true),
      () => {},
    );

    const shards = (this.#shards = new ShardGroup(await openShards(this.#shardCount, this.#ended.signal), {
      onMessage: (message) => this.#isClosed || this.#take(message),
      onBarrier: (name) => this.#passBarrier(name),
      onFailure: (failure) => this.#fail(failure),
    }));
    Object.assign(
      this.admission.rules,
      await setUpShards(this.#study, this.params, shards, target.ready, this.#cutShort),
    );
  }

  async #load() {
    const { record } = this.#study;
    const shards = /** @type {ShardGroup} */ (this.#shards);
    await this.#readLiveMemory();
    this.#sampler = await startSampler(/** @type {Target} */ (this.#target), (sample) => {
      record.write('sample', { ...sample, online: this.phase === 'leaving' ? 0 : this.admission.online });
    });
    this.phase = 'joining';
    shards.broadcast({ type: 'start' });
    this.admission.begin();
    for (const { rosters } of await Promise.race([this.#cutShort, shards.replies('done')]))
      if (rosters) record.write('rosters', rosters);
    this.#ended.signal.throwIfAborted();
  }

  /** @param {any} message */
  #take({ connection, tick, text }) {
    const { record, notify } = this.#study;
    if (connection) {
      this.#fail(this.admission.noteJoin(connection));
      if (!this.#ended.signal.aborted) this.admission.fill();
      if (this.admission.isOver) this.#shards?.broadcast({ type: 'admitted' });
      record.write('connection', connection);
    } else if (tick) {
      record.write('tick', tick);
      for (const [name, amount] of Object.entries(tick.counters))
        this.counters[name] = (this.counters[name] ?? 0) + amount;
      this.#fail(this.admission.noteTick(tick));
    } else {
      notify(text);
    }
  }

  /** @param {string} name */
  async #passBarrier(name) {
    if (name !== 'joined' && name !== 'act' && name !== 'acted') return;
    clearInterval(this.#memoryTimer);
    this.#sampler?.sampleNow();
    if (name === 'act') await this.#readLiveMemory();
    this.#mark(name);
    this.phase = name === 'act' ? 'acting' : 'draining';
    if (name !== 'act') return;
    this.actingSince = performance.now();
    this.#memoryTimer = setInterval(
      () => this.#readLiveMemory(),
      Math.max(250, (this.params.durationMs ?? 0) / MEMORY_READINGS),
    );
  }

  /** @param {import('../record/schema.js').Entry<'phase'>['name']} name */
  #mark(name) {
    if (!this.#isClosed) this.#study.record.write('phase', { name, atMs: this.#sampler?.elapsedMs() ?? 0 });
  }

  async #readLiveMemory() {
    const bytes = this.#study.plan.scenario.watchesMemory && (await this.#target?.readLiveBytes?.());
    if (bytes && !this.#isClosed)
      this.#study.record.write('live', { atMs: this.#sampler?.elapsedMs() ?? 0, bytes });
  }

  async #stopLoad() {
    if (!this.#sampler || !this.#shards) return;
    if (this.#failure?.stage === 'server') await sleep(AFTERMATH_MS);
    this.#shards.broadcast({ type: 'stop' });
    await withDeadline(this.#shards.replies('done'), STOP_MS, 'generator').catch(() => {});
  }

  /** @param {import('../public.js').Status} status */
  async #windDown(status) {
    const { plan, record, signal } = this.#study;
    clearInterval(this.#memoryTimer);
    await this.#sampler?.sampleNow();
    this.#mark('end');
    this.phase = 'leaving';
    if (plan.settings.profile && !record.failed.aborted) {
      mkdirSync(join(record.folder, 'profiles'), { recursive: true });
      const profile = await this.#target?.saveProfile?.(
        resolve(record.folder, 'profiles', `trial-${this.number}`),
      );
      if (profile) record.write('profile', profile);
    }
    const watchesMemory = plan.scenario.watchesMemory && status === 'complete';
    if (!watchesMemory) await this.#sampler?.stop();
    if (!this.#shards || (!plan.serverStaysUp && !watchesMemory)) return;

    const limitMs = status === 'complete' ? LEAVE_MS.complete : LEAVE_MS.otherwise;
    this.#shards.broadcast({ type: 'leave', limitMs });
    // An interruption while they leave cuts the wait short.
    const interrupted = new Promise((done) =>
      signal.addEventListener('abort', () => setTimeout(done, LEAVE_MS.otherwise).unref(), { once: true }),
    );
    await withDeadline(
      Promise.race([this.#shards.replies('left'), interrupted]),
      limitMs + STOP_MS,
      'generator',
    ).catch(() => {});
    if (!watchesMemory) return;
    await sleep(REST_AFTER_LEAVING_MS);
    await this.#sampler?.sampleNow();
    await this.#readLiveMemory();
  }
}
