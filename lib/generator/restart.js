/** One shard's side of a restart of the server: its clients come back as a browser's library would bring them. */
import { Failure, toFailure } from '../base/errors.js';
import { seededRandom } from '../base/random.js';
import { wrongRosters } from './drain.js';

/** @typedef {import('./virtual-user.js').VirtualUser} VirtualUser */
/** @typedef {'notice' | 'stopping' | 'gone' | 'up'} Step what the coordinator tells, in this order */

const POLL_MS = 25;
/** The new server's traffic is tested for at least this long, or for one message from each sender up to the most. */
const AFTERWARDS_MS = { least: 2000, most: 30_000 };
/** Rosters get this many roll calls to come right after the last client is back, however late that is. */
const ROSTER_CALLS = 10;
/** socket.io-client takes these as final. */
const FINAL = ['SERVER_DISCONNECT', 'HANDSHAKE_REFUSED'];
const FINAL_NOTE = "; Socket.IO's client does not try again after that, unless the app tells it to";

/**
 * The pause before an attempt doubles each time, and varies so that not all come at once.
 * @param {Required<import('../public.js').Reconnect>} backoff
 * @param {number} attempt from 0
 * @param {number} random in [0, 1)
 */
export const pauseBefore = ({ firstMs, mostMs, jitter }, attempt, random) =>
  Math.min(mostMs, firstMs * 2 ** Math.min(attempt, 30) * (1 + jitter * (2 * random - 1)));

export class Restart {
  /** When each step was heard of, and when the outage was over. */
  #at = { notice: Infinity, stopping: Infinity, gone: Infinity, up: Infinity, over: Infinity };
  /** @type {Map<VirtualUser, { isAway: boolean, backAt: number | null, triedAt: number }>} those who were cut off */
  #cutOff = new Map();
  #attempts = 0;
  #failedWhenUp = 0;
  /** For how many roll calls in a row nobody has been away on any shard, and then no roster wrong either. */
  #calm = { clients: 0, rosters: 0 };
  #shard;
  #tellOver = () => {};
  /** @type {Promise<void>} */
  whenOver = new Promise((resolve) => (this.#tellOver = resolve));

  /** @param {import('./context.js').ShardContext} shard */
  constructor(shard) {
    this.#shard = shard;
  }

  /** @param {Step} step */
  hear(step) {
    this.#at[step] = performance.now();
  }

  /** Whether a moment falls between the notice and the recovery, when refusals and losses are expected. */
  covers(moment = performance.now()) {
    return moment >= this.#at.notice && moment < this.#at.over;
  }

  /**
   * When the users stop acting. A late recovery puts that off, or a server that relays nothing would pass.
   * @param {number} planned
   */
  endOfAction(planned) {
    const { least, most } = AFTERWARDS_MS;
    const intervalMs = 1000 / (this.#shard.spec.params.messageRate ?? Infinity);
    return Math.max(planned, this.#at.over + Math.min(most, Math.max(least, intervalMs)));
  }

  /** A newcomer could not even load the page while the server is down, so it waits. */
  async whileDown() {
    const at = this.#at;
    await this.#shard.until(Infinity, () => at.notice === Infinity || at.up < Infinity, POLL_MS);
  }

  /** A client gives up at its first failure after this. */
  get #deadline() {
    const { timeoutMs, reconnect } = this.#shard.spec;
    return this.#at.up + reconnect.mostMs + timeoutMs;
  }

  /**
   * @param {VirtualUser} user
   * @param {Failure} failure how its connection ended
   */
  async bringBack(user, failure) {
    const shard = this.#shard;
    const { reconnect, seed } = shard.spec;
    const random = seededRandom(seed + 1, user.index);
    const state = { triedAt: Infinity, ...this.#cutOff.get(user), isAway: true, backAt: null };
    this.#cutOff.set(user, state);
    const isFinal = () => !reconnect.always && FINAL.includes(failure.code);

    for (let attempt = 0; !isFinal() && performance.now() < this.#deadline; attempt++) {
      const pauseMs = pauseBefore(reconnect, attempt, random());
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
      if (shard.signal.aborted || user.isLeaving) return void this.#cutOff.delete(user);
      const startedAt = performance.now();
      const wasUp = this.#at.up < Infinity;
      this.#attempts++;
      const error = await user.comeBack().catch((thrown) => toFailure('auth', thrown));
      // The new server may take a connection a moment before that is known here, and then keep it waiting.
      const isUp = wasUp || (error?.code === 'TIMEOUT' && this.#at.up < Infinity);
      if (isUp || (!error && startedAt > this.#at.gone)) state.triedAt = Math.min(state.triedAt, startedAt);
      if (!error) {
        Object.assign(state, { isAway: false, backAt: performance.now() });
        user.ledger(startedAt).time('rejoin', performance.now() - startedAt);
        if (user.leftAt === null) user.act();
        return;
      }
      failure = error;
      if (isUp) {
        this.#failedWhenUp++;
        shard.metrics.apart('outage').error(error, null);
      }
    }
    state.isAway = false;
    const message = failure.headline + (isFinal() ? FINAL_NOTE : '');
    user.count(new Failure('return', failure.code, message, { ...failure.more, waitedMs: 0 }), shard.metrics);
  }

  /** Whether the rosters can be held against who is there. Where clients keep coming and going, they never settle. */
  get #hasStillRooms() {
    const { params } = this.#shard.spec;
    return !params.stages && !params.stayMs;
  }

  /** @returns {Record<string, number>} this shard's part of a roll call */
  report() {
    const { users } = this.#shard;
    const at = this.#at;
    if (at.over < Infinity) return {};
    const isLate = performance.now() > this.#deadline;
    // A client that is still online with the old server has yet to find out.
    const unaware = users.filter(
      (user) => user.isOnline && !user.isSlow && Number(user.client.connectedAt) < at.gone,
    );
    for (const { client } of isLate ? unaware : [])
      client.lose(new Failure('stay', 'TIMEOUT', 'the client never learnt that the old server had gone'));
    const isAway =
      at.up === Infinity || unaware.length > 0 || [...this.#cutOff.values()].some((each) => each.isAway);
    const isWrong = this.#calm.clients === 0 || (this.#hasStillRooms && wrongRosters(this.#shard) > 0);
    return { away: Number(isAway), wrong: Number(isWrong), late: Number(isLate) };
  }

  /** @param {Record<string, number>} tally of all shards */
  learn({ away, wrong, late }) {
    if (away === undefined) return;
    const calm = this.#calm;
    calm.clients = away > 0 ? 0 : calm.clients + 1;
    calm.rosters = away > 0 || wrong > 0 ? 0 : calm.rosters + 1;
    if (calm.rosters === 0 && !(late > 0 && calm.clients > ROSTER_CALLS)) return;
    this.#at.over = performance.now();
    this.#tellOver();
  }

  /** Waits for the recovery, and records it. */
  async follow() {
    const shard = this.#shard;
    const at = this.#at;
    const isOver = () => at.over < Infinity && ![...this.#cutOff.values()].some(({ isAway }) => isAway);
    if (!(await shard.until(Infinity, isOver, POLL_MS))) return;

    const all = [...this.#cutOff.values()];
    const back = all.flatMap(({ backAt }) => backAt ?? []);
    const rosters = this.#hasStillRooms
      ? shard.online.flatMap(({ client }) => client.roster?.changedAt ?? [])
      : [];
    const latest = (/** @type {number[]} */ moments) =>
      moments.reduce((last, moment) => Math.max(last, moment), at.up) - at.stopping;
    shard.record({
      type: 'returns',
      clients: all.length,
      returned: back.length,
      attempts: this.#attempts,
      failedWhenUp: this.#failedWhenUp,
      lastTryMs: latest(all.map(({ triedAt }) => triedAt).filter(Number.isFinite)),
      recoveryMs: back.length === all.length && this.#calm.rosters > 0 ? latest([...back, ...rosters]) : null,
    });
  }
}
