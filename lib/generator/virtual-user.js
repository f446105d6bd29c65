/** One client's life on a shard: its join, its errors, and its connection of the moment. */
import { Failure, describeException, timedOut } from '../base/errors.js';
import { Client } from '../protocols/easyrtc/client.js';
import { Roster } from '../protocols/easyrtc/roster.js';
import { roomOf } from '../plan/layout.js';
import { createUser } from './user.js';

export class Session {
  hasJoined = false;
  /** @type {Failure | null} */
  lost = null;
  /** @type {(() => void) | null} */
  onLost = null;
  /** @type {(() => void)[] | null} closes what a channel has opened */
  closers = null;
  #hasErred = false;
  #isJoining = false;
  /** @type {ReturnType<typeof createUser> | null} */
  #actor = null;

  /**
   * @param {import('./context.js').Stage} stage
   * @param {number} index
   */
  constructor(stage, index) {
    this.stage = stage;
    this.index = index;
    this.identity = stage.spec.identities?.[index] ?? NO_IDENTITY;
    this.client = this.#createOwnClient();
  }

  get room() {
    return roomOf(this.index, this.stage.spec.params.roomSize, this.stage.spec.room);
  }

  get isOnline() {
    return this.hasJoined && !this.#isJoining && !this.lost && !this.client.ended;
  }

  /** The user that a scenario sees, and the means to end its turn. A plain join never needs one. */
  get actor() {
    return (this.#actor ??= createUser(this));
  }

  createClient() {
    const client = new Client(this.stage.clientConfig, this.identity, this.stage.nextLocalAddress());
    client.onLost = (failure) => this.lose(failure);
    return client;
  }

  #createOwnClient() {
    const client = this.createClient();
    if (this.stage.keepsRoster(this.index)) client.keep(new Roster());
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
    if (error) this.close();
    const { connectedAt, loggedInAt, joinedAt, room, roomSizeMet } = this.client;
    const { startedAt, tally } = this.stage.meter;
    // A channel is set up only once it can carry data, whatever logins that took.
    const isChannel = this.closers !== null;
    const since = (/** @type {number | null} */ from, /** @type {number | null} */ to) =>
      from === null || to === null ? null : Math.max(0, to - from);
    return {
      index: this.index,
      username: this.identity.username ?? null,
      room: room || null,
      roomSize: roomSizeMet,
      startMs: plannedAt - startedAt,
      endMs: endedAt - startedAt,
      connectMs: since(openedAt, isChannel && !error ? endedAt : connectedAt),
      authMs: since(connectedAt, loggedInAt),
      roomJoinMs: since(loggedInAt, joinedAt),
      roundtripMs: error ? null : since(plannedAt, isChannel ? endedAt : (loggedInAt ?? endedAt)),
      error: error?.toJSON() ?? null,
      updates: tally.updates,
      bytesRead: tally.bytesRead,
    };
  }

  /** @returns {Promise<number>} the roundtrip */
  async rejoin() {
    this.client.close();
    if (this.stage.isStopped) throw this.client.ended;
    const startedAt = performance.now();
    this.stage.meter.count('rejoins');
    this.client = this.#createOwnClient();
    try {
      await this.#logIn();
    } catch (error) {
      this.client.close();
      throw error;
    }
    return (this.client.loggedInAt ?? performance.now()) - startedAt;
  }

  async #logIn() {
    const { scenario, spec, joining } = this.stage;
    this.#isJoining = true;
    joining.add(this);
    try {
      await (scenario.login ? this.#runOwnLogin(scenario.login) : logIn(this.client, this.room, spec.join));
      if (this.client.ended) throw new Failure('auth', this.client.ended.code, this.client.ended.message);
    } finally {
      this.#isJoining = false;
      joining.delete(this);
    }
  }

  /**
   * A scenario may wait on the bare socket, where nothing has a deadline or hears of a lost connection.
   * @param {(user: import('../public.js').User) => unknown} login
   */
  #runOwnLogin(login) {
    const { client } = this;
    const { timeoutMs } = this.stage.spec;
    const stage = () => (client.connectedAt === null ? 'connect' : 'auth');
    /** @type {NodeJS.Timeout} */
    let timer;
    return new Promise((resolve, reject) => {
      timer = setInterval(() => client.isWaiting || reject(timedOut(stage(), timeoutMs)), timeoutMs);
      // Whatever waits through the client rejects first, and knows its stage better.
      this.onLost = () =>
        setImmediate(() =>
          reject(new Failure(stage(), String(client.ended?.code), String(client.ended?.message))),
        );
      Promise.resolve(this.actor.user).then(login).then(resolve, reject);
    }).finally(() => {
      clearInterval(timer);
      this.onLost = null;
    });
  }

  /** @param {Failure} failure the connection ended without being asked to */
  lose({ code, message }) {
    if (this.#isJoining) return this.client.ended ? this.onLost?.() : undefined;
    if (this.lost || !this.hasJoined) return;
    this.lost = new Failure('stay', code, message);
    this.#count(this.lost);
    this.#actor?.abort();
  }

  /** @param {unknown} error */
  fail(error) {
    // What breaks off with a connection is part of that one loss.
    const isAftermath = error instanceof Failure && (this.lost || error.code === 'LEFT');
    if (!isAftermath) this.#count(this.#explain(error));
  }

  /** @param {Failure} failure */
  #count(failure) {
    this.stage.meter.error(failure, this.#hasErred ? null : this.index);
    this.#hasErred = true;
  }

  /** @param {unknown} error */
  #explain(error) {
    if (error instanceof Failure) return error;
    return new Failure('scenario', 'EXCEPTION', describeException(error, this.stage.spec.scenario.path));
  }

  close() {
    this.client.close();
    for (const close of this.closers?.splice(0) ?? []) close();
  }
}

/** @type {import('../public.js').Identity} */
const NO_IDENTITY = Object.freeze({});

/**
 * The standard way in: the room is named in the login, or joined after it.
 * @param {Client} client
 * @param {string | null} room
 * @param {string} join
 */
export async function logIn(client, room, join) {
  await client.login(join === 'login' ? room : null);
  if (join === 'after') await client.join(room ?? 'default');
}
