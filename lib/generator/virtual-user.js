/** One simulated person on a shard: its join, its turn in the scenario, its errors, and its client of the moment. */
import { Failure, describeException, lineIn, timedOut } from '../base/errors.js';
import { isSlow, roomOf } from '../plan/layout.js';
import { prepareClient } from './before-connect.js';
import { Arrivals } from './deliveries.js';
import { logIn } from './log-in.js';
import { PeerOutcomes } from './peer-outcomes.js';
import { createUser } from './user.js';

/** @typedef {import('../protocols/client.js').Client} Client */

/** @type {import('../public.js').Identity} */
const NO_IDENTITY = Object.freeze({});

export class VirtualUser {
  hasJoined = false;
  /** @type {Failure | null} why the connection ended after the join, if we did not end it */
  lost = null;
  lostAt = 0;
  /** How long the server had been silent by then. */
  silenceMs = 0;
  /** @type {(() => void)[] | null} closes what a channel has opened */
  closers = null;
  /** How many calls of the scenario's function have yet to return. After a restart it is called again. */
  acting = 0;
  /** It will leave in a moment, as planned. */
  isLeaving = false;
  /** @type {number | null} */
  leftAt = null;
  /** @type {number | null} the stage of its latest error */
  #erredIn = null;
  /** @type {number | null} when the last login began, unless it succeeded */
  #loginAt = null;
  /** @type {number | null} how long the last login's `beforeConnect` took, or null while that runs */
  #hookMs = 0;
  /** @type {((failure: Failure) => void) | null} set during a login */
  #failLogin = null;
  /** @type {ReturnType<typeof createUser> | null} made on demand, since a plain join never needs it */
  #face = null;
  /** @type {Arrivals | null} */
  #arrivals = null;
  /** @type {PeerOutcomes | null} */
  #peers = null;

  /**
   * @param {import('./context.js').ShardContext} shard
   * @param {number} index
   * @param {VirtualUser} [earlier] the one whose place it takes
   */
  constructor(shard, index, earlier) {
    /** @type {{ visits: number, stamps: number, hasErred: boolean }} shared by all who have had this index */
    this.place = earlier?.place ?? { visits: 0, stamps: 0, hasErred: false };
    this.visit = this.place.visits++;
    this.shard = shard;
    this.index = index;
    /** It is one of `--impaired`. */
    this.isSlow = isSlow(index, shard.spec.params);
    this.identity = shard.spec.identities?.[index] ?? NO_IDENTITY;
    this.client = this.#createOwnClient();
  }

  /** The room that the plan gives this user, or null for the server's default. */
  get room() {
    const { params, room } = this.shard.spec;
    return params.rooms === 'new'
      ? roomOf(this.index + (this.place.visits - 1) * params.connections, 1, room)
      : roomOf(this.index, params.roomSize, room);
  }

  /**
   * Where the server says that this user is. After a scenario's own login, which tells us nothing, where the plan says.
   * @returns {import('./room-members.js').Member | null}
   */
  get member() {
    const { id, room, loggedInAt, connectionId } = this.client;
    if (loggedInAt !== null) return room ? [this.index, id, room] : null;
    return [this.index, connectionId, this.room ?? 'default'];
  }

  get isJoining() {
    return this.#failLogin !== null;
  }

  get isOnline() {
    return this.hasJoined && !this.isJoining && !this.lost && !this.client.ended;
  }

  get arrivals() {
    return (this.#arrivals ??= new Arrivals());
  }

  get peers() {
    return (this.#peers ??= new PeerOutcomes());
  }

  /** What a scenario sees of this user. */
  get #user() {
    return (this.#face ??= createUser(this)).user;
  }

  /**
   * Where a reading or an error of this user's counts.
   * @param {number} moment when the thing began
   * @param {string} [peer] the id of the other client that took part
   */
  ledger(moment, peer) {
    const { metrics, restart, members, spec } = this.shard;
    if (restart?.covers(moment)) return metrics.apart('outage');
    const other = peer && spec.params.impaired && members.of(this.client.room).find(({ id }) => id === peer);
    return this.isSlow || (other && isSlow(other.index, spec.params)) ? metrics.apart('impaired') : metrics;
  }

  /** A second client of the same person. */
  createClient() {
    const client = this.#newClient();
    return this.shard.scenario.beforeConnect ? client.shareAccess(this.client) : client;
  }

  #newClient() {
    const client = this.shard.createClient(this);
    client.onLost = (failure) => this.lose(failure);
    return client;
  }

  #createOwnClient() {
    const client = this.#newClient();
    if (this.shard.keepsRoster(this.index)) client.keepRoster();
    return client;
  }

  /**
   * @param {number} plannedAt the roundtrip runs from here, even when the start came late
   * @returns {Promise<Omit<import('../record/schema.js').Entry<'connection'>, 'shard'>>}
   */
  async join(plannedAt) {
    const openedAt = performance.now();
    const error = await this.#logIn().then(
      () => null,
      (thrown) => this.#explain(thrown),
    );
    const endedAt = performance.now();
    this.hasJoined = !error;
    if (error) {
      this.close();
      // A first visit's error goes into its own entry.
      if (this.visit > 0) this.fail(error);
      else this.#countInSlice(error);
    }
    const { connectedAt, loggedInAt, joinedAt, room, roomSizeMet } = this.client;
    const { startedAt, traffic } = this.shard.metrics;
    // A channel is set up only once it can carry data, whatever logins that took.
    const readyAt = this.closers && !error ? endedAt : null;
    const hookMs = this.#hookMs ?? 0;
    const since = (/** @type {number | null} */ from, /** @type {number | null} */ to) =>
      from === null || to === null ? null : Math.max(0, to - from);
    const roundtripMs = error ? null : since(plannedAt + hookMs, readyAt ?? loggedInAt ?? endedAt);
    if (this.isSlow && roundtripMs !== null) this.ledger(plannedAt).time('roundtrip', roundtripMs);
    return {
      index: this.index,
      username: this.identity.username ?? null,
      room: room || null,
      roomSize: roomSizeMet,
      startMs: plannedAt - startedAt,
      endMs: endedAt - startedAt,
      connectMs: since(openedAt + hookMs, readyAt ?? connectedAt),
      authMs: since(connectedAt, loggedInAt),
      roomJoinMs: since(loggedInAt, joinedAt),
      roundtripMs,
      ...(this.isSlow && { connectMs: null, authMs: null, roomJoinMs: null, roundtripMs: null }),
      error: error?.toJSON() ?? null,
      updates: traffic.updates,
      bytesRead: traffic.bytesRead,
    };
  }

  /** @returns {Promise<number>} the roundtrip */
  async rejoin() {
    const previous = this.client;
    previous.close();
    if (this.shard.signal.aborted || this.leftAt !== null) throw this.client.ended;
    this.shard.metrics.note('rejoins');
    if (!previous.isCut) this.place.visits++;
    return this.#replaceClient(previous.isCut);
  }

  /** One attempt to come back after a restart, as the same visit. */
  async comeBack() {
    await this.#replaceClient(true);
    this.lost = this.#face = null;
  }

  /**
   * @param {boolean} resumes
   * @returns {Promise<number>} the roundtrip
   */
  async #replaceClient(resumes) {
    const [previous, startedAt] = [this.client, performance.now()];
    this.client = this.#createOwnClient();
    if (resumes) this.client.resume(previous);
    try {
      await this.#logIn();
    } catch (error) {
      this.client.close();
      throw error;
    }
    return (this.client.loggedInAt ?? performance.now()) - startedAt - Number(this.#hookMs);
  }

  /** One deadline covers the whole login, however many waits it has, and even if it waits on the bare socket. */
  async #logIn() {
    const { client } = this;
    const { scenario, spec } = this.shard;
    client.plannedRoom = this.room;
    // A client that resumes has its grant already.
    this.#hookMs = scenario.beforeConnect && !client.grant ? null : 0;
    const stage = () =>
      this.#hookMs === null ? 'beforeConnect' : client.connectedAt === null ? 'connect' : 'auth';
    const expire = () => {
      const late = client.wire.explain(timedOut('auth', spec.timeoutMs));
      client.lose(late);
      // The scenario may have closed the client, and still be waiting.
      this.#failLogin?.(late);
    };
    const deadline = setTimeout(expire, spec.timeoutMs);
    this.#loginAt = performance.now();
    this.ledger(this.#loginAt).slices?.count('joins');
    try {
      await new Promise((resolve, reject) => {
        // A wait through the client rejects first, and knows its stage better.
        this.#failLogin = (failure) => setImmediate(reject, failure.at(stage()));
        const login = async () => {
          if (this.#hookMs === null) {
            this.#hookMs = await prepareClient(this.shard, client, this.index);
            this.ledger(performance.now()).time('beforeConnect', this.#hookMs);
          }
          return scenario.login ? scenario.login(this.#user) : logIn(client, this.room, spec.join);
        };
        login().then(resolve, reject);
      });
      if (client.ended) throw client.ended.at('auth');
      this.#loginAt = null;
    } finally {
      clearTimeout(deadline);
      this.#failLogin = null;
    }
  }

  /** Runs the scenario's function. It never rejects: an exception is counted against this user. */
  async act() {
    if (this.index >= (this.shard.spec.actors ?? Infinity)) return;
    this.acting++;
    try {
      await this.shard.scenario.default?.(this.#user);
    } catch (error) {
      this.fail(error);
    }
    this.acting--;
  }

  failUnreturned() {
    const { path } = this.shard.spec.scenario;
    this.fail(
      new Failure(
        'scenario',
        'TIMEOUT',
        `its function had not returned long after the signal aborted (${path})`,
      ),
    );
  }

  /** Resolves once the actions that are under way now have ended. */
  async settled() {
    await this.#face?.settled();
  }

  /** Aborts the signal that the scenario sees. */
  endTurn() {
    this.#face?.abort();
  }

  /** @param {Failure} failure the connection ended without being asked to */
  lose(failure) {
    if (this.isJoining) return this.client.ended ? this.#failLogin?.(failure) : undefined;
    if (this.lost || !this.hasJoined) return;
    this.lost = failure.at('stay');
    this.lostAt = performance.now();
    this.silenceMs = this.lostAt - this.client.wire.heardAt;
    this.endTurn();
    if (this.shard.restart?.covers()) this.shard.restart.bringBack(this, failure);
    else this.count(this.lost, this.ledger(this.lostAt));
  }

  /**
   * @param {unknown} error
   * @param {string} [peer] the id of the client that it is about
   */
  fail(error, peer) {
    const { signal, attendance, members } = this.shard;
    // What breaks off with a connection, or with the trial, is no error of its own.
    const isAftermath =
      error instanceof Failure ? this.lost || error.code === 'LEFT' : signal.aborted || this.leftAt !== null;
    const hasPeerLeft = attendance && peer && !members.of(this.client.room).some(({ id }) => id === peer);
    if (isAftermath || hasPeerLeft) return;
    const failure = this.#explain(error);
    if (peer && failure.code === 'TIMEOUT') this.peers.note(peer, 'missed');
    const isOurs = failure.stage === 'scenario';
    this.count(
      failure,
      isOurs ? this.shard.metrics : this.ledger(performance.now() - failure.more.waitedMs, peer),
    );
  }

  /**
   * @param {Failure} failure
   * @param {import('./ledger.js').Ledger} ledger
   */
  count(failure, ledger) {
    if (ledger !== this.shard.metrics) return ledger.error(failure, null);
    ledger.error(failure, this.place.hasErred ? null : this.index);
    this.place.hasErred = true;
    this.#countInSlice(failure);
  }

  /** @param {Failure} failure it counts against the load under which the failed thing began */
  #countInSlice(failure) {
    const { slices } = this.shard.metrics;
    if (!slices) return;
    const slice = slices.at(this.#loginAt ?? performance.now() - failure.more.waitedMs);
    const stage = slices.stageOf(slice);
    slices.count('errors', 1, slice);
    if (this.#erredIn !== stage) slices.count('erred', 1, slice);
    this.#erredIn = stage;
  }

  /** @param {unknown} error */
  #explain(error) {
    if (error instanceof Failure) return error;
    const { scenario, protocol } = this.shard.spec;
    const { path } = !protocol.bundled && lineIn(error, protocol.path) ? protocol : scenario;
    return new Failure('scenario', 'EXCEPTION', describeException(error, path));
  }

  close() {
    this.client.close();
    for (const close of this.closers?.splice(0) ?? []) close();
  }
}
