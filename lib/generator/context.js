/** What the clients of one shard share: their settings, their clock, and the points where they wait for all. */
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../base/random.js';
import { observersOf } from '../plan/layout.js';
import { Directory } from './room-members.js';

/** @typedef {import('./virtual-user.js').Session} Session */
/** @typedef {import('./messages.js').ShardSpec} ShardSpec */

const POLL_MS = 25;
const QUIET_MS = 200;
/** How long to wait in silence for updates or messages that are known to be missing. */
const PATIENCE_MS = 1500;
const CATCH_UP_MS = 5000;
const TEXT_SPARE = 4096;

export class Stage {
  /** @type {Session[]} */
  sessions = [];
  /** @type {Set<Session>} */
  joining = new Set();
  isStopped = false;
  /** @type {((session: Session, signal: AbortSignal) => Promise<import('../public.js').Channel>)} */
  openChannel = () =>
    Promise.reject(new TypeError("channel() needs --channel, or 'channel' in the scenario's defaults"));
  /** @type {Promise<{ startsAt: number, endsAt: number }> | null} */
  #window = null;
  #running = 0;
  /** @type {(() => void)[]} */
  #atBarrier = [];
  /** @type {Promise<void> | null} */
  #draining = null;
  #addressesUsed = 0;
  #text = '';
  #observers;

  /**
   * @param {object} parts
   * @param {ShardSpec} parts.spec
   * @param {import('../public.js').Scenario} parts.scenario
   * @param {import('./metrics.js').Meter} parts.meter
   * @param {import('../protocols/socket-io/client.js').ClientConfig} parts.clientConfig
   * @param {(name: string, members: import('./room-members.js').Member[]) => Promise<import('./room-members.js').Member[] | null>} parts.meet
   *   waits for the other shards, and gives everyone's members if this barrier gathers them
   * @param {(text: string) => void} parts.notify
   */
  constructor({ spec, scenario, meter, clientConfig, meet, notify }) {
    this.spec = spec;
    this.scenario = scenario;
    this.meter = meter;
    this.clientConfig = clientConfig;
    this.meet = meet;
    this.notify = notify;
    this.directory = new Directory(spec.allowsStrangers);
    this.#observers = observersOf(spec.params.connections);
  }

  /** @param {number} index */
  keepsRoster(index) {
    // A channel's partner is in the room but not in the directory.
    if (this.spec.params.channel) return false;
    return Boolean(this.scenario.keepRosters) || this.#observers.has(index);
  }

  nextLocalAddress() {
    const { localAddresses } = this.spec;
    return localAddresses[this.#addressesUsed++ % localAddresses.length];
  }

  /**
   * Seeded letters that compress no better than real data does.
   * @param {number} length
   * @param {number} choice in [0, 1), so that payloads differ
   */
  text(length, choice) {
    if (this.#text.length < length + TEXT_SPARE) {
      const random = seededRandom(this.spec.seed, 0);
      const words = Uint32Array.from({ length: (length + TEXT_SPARE) / 2 }, () => random() * 2 ** 32);
      this.#text = Buffer.from(words.buffer).toString('base64url');
    }
    const start = Math.floor(choice * TEXT_SPARE);
    return this.#text.slice(start, start + length);
  }

  /** @param {string} name */
  async barrier(name) {
    const own = this.sessions.filter(({ isOnline, client }) => isOnline && client.room);
    const members = await this.meet(
      name,
      own.map(({ index, client }) => [index, client.id, client.room]),
    );
    if (members) this.directory.replace(members);
  }

  /** The period in which the users act. */
  window() {
    return (
      this.#window ??
      Promise.reject(new TypeError('pace() and barrier() belong in the default function, not in login'))
    );
  }

  /** Runs the scenario's function for every client that is online, and keeps them there for the duration. */
  async act() {
    const { params, timeoutMs } = this.spec;
    const act = this.scenario.default;
    const actors = act ? this.sessions.filter((session) => session.isOnline) : [];
    const lengthMs = params.durationMs ?? (params.transferBytes ? Infinity : timeoutMs);
    // Each function runs up to its first wait, and so sets its listeners, before any shard starts the clock.
    this.#window = Promise.resolve()
      .then(() => this.barrier('act'))
      .then(() => performance.now())
      .then((startsAt) => ({ startsAt, endsAt: startsAt + lengthMs }));
    const unfinished = new Set(actors);
    this.#running = actors.length;
    for (const session of actors) {
      (async () => act?.(session.actor.user))()
        .catch((error) => session.fail(error))
        .finally(() => {
          unfinished.delete(session);
          this.#running--;
          this.#checkBarrier();
        });
    }

    const { endsAt } = await this.#window;
    const endTurns = () => actors.forEach((session) => session.actor.abort());
    await this.#until(endsAt, () => unfinished.size === 0);
    if (unfinished.size > 0) endTurns();
    // What they were waiting for when time ran out has a deadline of its own, which may be followed by a drain.
    await this.#until(performance.now() + timeoutMs + PATIENCE_MS, () => unfinished.size === 0);
    // Waiting here, and not only after the duration, lets the other shards' users through their barriers.
    await this.barrier('returned');
    await this.#until(
      endsAt,
      () => params.durationMs === null || !this.sessions.some((session) => session.isOnline),
    );
    endTurns();
    return this.isStopped ? [] : [...unfinished];
  }

  /**
   * @param {number} deadline
   * @param {() => boolean} isDone
   */
  async #until(deadline, isDone) {
    while (!this.isStopped && !isDone() && performance.now() < deadline) {
      await sleep(Math.min(POLL_MS / 5, deadline - performance.now()));
    }
  }

  /** @returns {Promise<void>} */
  async userBarrier() {
    await this.window();
    return new Promise((resolve) => {
      this.#atBarrier.push(resolve);
      this.#checkBarrier();
    });
  }

  async #checkBarrier() {
    if (this.#atBarrier.length === 0 || this.#atBarrier.length < this.#running) return;
    const waiting = this.#atBarrier.splice(0);
    await this.barrier('user');
    for (const release of waiting) release();
  }

  checkRosters() {
    const observers = this.sessions.filter(
      ({ isOnline, client }) => isOnline && client.roster && client.room,
    );
    const wrong = observers.filter(({ client }) => !this.directory.isRight(client)).length;
    return { checked: observers.length, wrong, largestRoom: this.directory.largestRoom };
  }

  /** Waits until the server has nothing more to push. */
  drain() {
    return (this.#draining ??= this.#drain().finally(() => (this.#draining = null)));
  }

  async #drain() {
    const { tally, totals } = this.meter;
    const { timeoutMs, slackMs } = this.spec;
    const deadline = performance.now() + Math.max(timeoutMs, CATCH_UP_MS) + slackMs;
    /** @type {(ms: number) => Promise<boolean>} */
    const staysQuiet = async (ms) => {
      const { pushes } = tally;
      for (
        const end = performance.now() + ms;
        !this.isStopped && tally.pushes === pushes && performance.now() < end;
      ) {
        await sleep(POLL_MS);
      }
      return tally.pushes === pushes;
    };
    const isComplete = () =>
      (totals.get('delivered') ?? 0) >= (totals.get('expected') ?? 0) && this.checkRosters().wrong === 0;

    while (!this.isStopped) {
      if (performance.now() > deadline) {
        return this.notify(
          `The server was still pushing after ${timeoutMs / 1000} s of waiting, so the counts may fall short. A longer --timeout waits longer.`,
        );
      }
      if (!(await staysQuiet(QUIET_MS + slackMs)) || !(isComplete() || (await staysQuiet(PATIENCE_MS))))
        continue;
      // Silence may be a stall. An answer shows that the server is through its backlog.
      const { pushes } = tally;
      await this.witness?.catchUp(CATCH_UP_MS);
      if ((await staysQuiet(POLL_MS)) && tally.pushes === pushes) return;
    }
  }

  /** A logged-in client to ask the server whether it has caught up. */
  get witness() {
    return this.sessions.find(({ isOnline, client }) => isOnline && client.id)?.client;
  }
}
