/** What an executor works with: a shard's users, its clock and ticks, and the barriers where it meets the others. */
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { isSlow, observersOf } from '../plan/layout.js';
import { createFiller } from './filler.js';
import { RoomMembers } from './room-members.js';
import { VirtualUser } from './virtual-user.js';

/**
 * @typedef {object} Action the period in which the users act
 * @property {() => Promise<{ startsAt: number, endsAt: number }>} window
 * @property {() => Promise<void>} barrier waits for every user that is still acting
 */

const TICK_MS = 500;
const POLL_MS = 5;

export class ShardContext {
  /** @type {VirtualUser[]} */
  users = [];
  /** The coordinator's messages that an executor waits for. */
  inbox = new EventEmitter();
  /** @type {Action | null} set by the executor */
  action = null;
  /** @type {import('./attendance.js').Attendance | null} set where clients come and go */
  attendance = null;
  /** @type {import('./restart.js').Restart | null} set under `--restart-at` */
  restart = null;
  /** @type {((user: VirtualUser, signal: AbortSignal) => Promise<import('../public.js').Channel>) | null} */
  openChannel = null;
  #stopping = new AbortController();
  /** Aborts when the coordinator ends the load. */
  signal = this.#stopping.signal;
  #isDone = false;
  /** @type {NodeJS.Timeout | undefined} */
  #ticker;
  /** @type {import('../net/impaired/proxies.js').LinkCounts | null} */
  #linkCounts = null;
  #addressesUsed = 0;
  /** @type {Map<number, number>} where each index is among the users */
  #places = new Map();
  #observers;
  #parts;

  /**
   * @param {object} parts
   * @param {import('./messages.js').ShardSpec} parts.spec
   * @param {import('../public.js').Scenario} parts.scenario
   * @param {import('./metrics.js').Metrics} parts.metrics
   * @param {typeof import('../protocols/client.js').Client} parts.Client
   * @param {import('../protocols/client.js').ClientConfig} parts.clientConfig
   * @param {import('../protocols/client.js').ClientConfig} parts.slowConfig for the clients of `--impaired`
   * @param {import('../net/impaired/link.js').ImpairedLink | null} parts.link
   * @param {(message: import('./messages.js').FromShard) => void} parts.send
   */
  constructor(parts) {
    const { spec } = parts;
    this.#parts = parts;
    this.#observers = observersOf(spec.params.connections);
    this.spec = spec;
    this.scenario = parts.scenario;
    this.metrics = parts.metrics;
    this.notify = parts.clientConfig.notify;
    this.members = new RoomMembers(spec);
    this.filler = createFiller(spec.seed);
  }

  get online() {
    return this.users.filter((user) => user.isOnline);
  }

  /** @param {Pick<VirtualUser, 'identity' | 'isSlow'>} user */
  createClient({ identity, isSlow }) {
    const { Client, clientConfig, slowConfig, spec } = this.#parts;
    return new Client(
      isSlow ? slowConfig : clientConfig,
      identity,
      spec.localAddresses[this.#addressesUsed++ % spec.localAddresses.length],
    );
  }

  /** @param {number} index */
  keepsRoster(index) {
    // A channel's second client is in the room without being a user.
    if (this.openChannel || isSlow(index, this.spec.params)) return false;
    return Boolean(this.scenario.keepRosters) || this.#observers.has(index);
  }

  /**
   * @param {number} index
   * @param {number} plannedAt
   */
  async startUser(index, plannedAt) {
    if (this.signal.aborted) return;
    const user = new VirtualUser(this, index);
    this.#places.set(index, this.users.push(user) - 1);
    const connection = await user.join(plannedAt);
    this.record({ type: 'connection', shard: this.spec.shard, ...connection });
    if (!connection.error && this.spec.shard === 0) this.metrics.traffic.events.noteJoin();
    if (connection.roundtripMs !== null) this.metrics.slices?.time('roundtrip', connection.roundtripMs);
    return user;
  }

  /**
   * Another visit in the place of one that has ended. The record counts it, and has no entry for it.
   * @param {VirtualUser} earlier
   * @param {number} plannedAt
   */
  async replaceUser(earlier, plannedAt) {
    if (this.signal.aborted) return;
    const user = new VirtualUser(this, earlier.index, earlier);
    this.users[Number(this.#places.get(user.index))] = user;
    this.metrics.note('rejoins');
    const { roundtripMs } = await user.join(plannedAt);
    if (roundtripMs !== null) user.ledger(plannedAt).time('roundtrip', roundtripMs);
    return user;
  }

  /** @param {import('../record/schema.js').ShardEntry} entry */
  record(entry) {
    if (!this.#isDone) this.#parts.send({ type: 'entry', entry });
  }

  /**
   * @param {import('./messages.js').Barrier} barrier
   * @param {Record<string, number>} [tally]
   * @returns {Promise<Record<string, number>>} the sum of every shard's tally; rejects when the shard is stopped
   */
  async barrier(barrier, tally = {}) {
    if (barrier.marks) this.tick();
    const members = barrier.gathers ? this.online.flatMap((user) => (user.member ? [user.member] : [])) : [];
    const gathered = await this.meet(barrier, members, tally);
    if (barrier.gathers) this.members.replace(gathered.members);
    // Ticks then fall on whole seconds of the phase that begins.
    if (barrier.marks) this.#ticker?.refresh();
    return gathered.tally;
  }

  /**
   * @param {import('./messages.js').Barrier} barrier
   * @param {import('./room-members.js').Change[]} members
   * @param {Record<string, number>} tally
   * @returns {Promise<import('./messages.js').Gathered>} what all shards brought
   */
  async meet(barrier, members, tally) {
    this.#parts.send({ type: 'barrier', barrier, members, tally });
    return (await once(this.inbox, 'release', { signal: this.signal }))[0];
  }

  /**
   * Waits until something is true, the deadline has passed or the shard is stopped.
   * @param {number} deadline
   * @param {() => boolean} isDone
   * @param {number} [pollMs]
   */
  async until(deadline, isDone, pollMs = POLL_MS) {
    while (!this.signal.aborted && !isDone() && performance.now() < deadline) {
      await sleep(Math.min(pollMs, deadline - performance.now()));
    }
    return isDone();
  }

  start() {
    this.metrics.start();
    this.tick();
    this.#ticker = setInterval(() => {
      this.tick();
      this.#readLink();
    }, TICK_MS);
  }

  tick() {
    const online = this.users.reduce((count, user) => count + Number(user.isOnline), 0);
    this.record({
      type: 'tick',
      shard: this.spec.shard,
      online,
      link: this.#linkCounts,
      ...this.metrics.tick(),
    });
  }

  async #readLink() {
    this.#linkCounts = (await this.#parts.link?.readCounts().catch(() => this.#linkCounts)) ?? null;
  }

  stop() {
    this.#stopping.abort();
    for (const user of this.users) user.endTurn();
  }

  async finish() {
    await this.#readLink();
    this.tick();
    if (!this.#isDone) this.#parts.send({ type: 'done' });
    this.#isDone = true;
    clearInterval(this.#ticker);
  }
}
