/** The coordinator's hold on a trial's shards: messages to all of them, their replies, and their barriers. */
import { Failure } from '../base/errors.js';

/** @typedef {import('../generator/messages.js').ShardLink} ShardLink */

/** A running shard ticks twice a second, so this much silence means that its event loop is stuck. */
const SILENCE_MS = 20_000;

export class ShardGroup {
  /** @type {Map<string, any>[]} each shard's latest message of each type */
  #replies;
  /** @type {Set<number>} */
  #gone = new Set();
  /** @type {Set<() => void>} */
  #waiters = new Set();
  /** @type {Map<number, { name: string, members: unknown[] }>} */
  #atBarrier = new Map();
  /** @type {NodeJS.Timeout[]} */
  #watchdogs = [];
  #links;

  /**
   * @param {ShardLink[]} links
   * @param {object} events
   * @param {(message: any) => void} events.onMessage
   * @param {(name: string) => Promise<void> | void} events.onBarrier all have reached it, and wait until this is done
   * @param {(failure: Failure) => void} events.onFailure
   */
  constructor(links, events) {
    this.#links = links;
    this.size = links.length;
    this.events = events;
    this.#replies = links.map(() => new Map());
    links.forEach((link, shard) => link.listen((message) => this.#receive(shard, message)));
  }

  /**
   * @param {number} shard
   * @param {any} message
   */
  #receive(shard, message) {
    const { type } = message;
    if (type === 'tick') {
      this.#watchdogs[shard] ??= setTimeout(() => {
        const failure = new Failure(
          'generator',
          'WORKER_LOST',
          `A generator process was silent for ${SILENCE_MS / 1000} s.`,
        );
        this.#receive(shard, { type: 'fatal', isGone: true, failure });
      }, SILENCE_MS);
      this.#watchdogs[shard].refresh();
    }
    if (type === 'tick' || type === 'connection' || type === 'notice') return this.events.onMessage(message);
    if (type === 'barrier') return void this.#arrive(shard, message);
    if (type === 'done' || message.isGone) clearTimeout(this.#watchdogs[shard]);
    if (message.isGone) this.#gone.add(shard);
    if (type === 'fatal')
      this.events.onFailure(
        new Failure(message.failure.stage, message.failure.code, message.failure.message),
      );
    this.#replies[shard].set(type, message);
    for (const check of this.#waiters) check();
  }

  /**
   * A shard whose users have all finished counts as present at the other shards' user barriers.
   * @param {number} shard
   * @param {{ name: string, members: unknown[] }} arrival
   */
  async #arrive(shard, arrival) {
    this.#atBarrier.set(shard, arrival);
    if (this.#atBarrier.size < this.#links.length) return;
    const all = [...this.#atBarrier];
    const name = all.some(([, each]) => each.name === 'user') ? 'user' : arrival.name;
    const members = name === 'act' ? null : all.flatMap(([, each]) => each.members);
    const released = all.filter(([, each]) => each.name === name).map(([index]) => index);
    for (const index of released) this.#atBarrier.delete(index);
    await this.events.onBarrier(name);
    for (const index of released) this.send(index, { type: 'release', name, members });
  }

  /**
   * @param {number} shard
   * @param {Parameters<ShardLink['send']>[0]} message
   */
  send(shard, message) {
    if (!this.#gone.has(shard)) this.#links[shard].send(message);
  }

  /** @param {Parameters<ShardLink['send']>[0]} message */
  broadcast(message) {
    this.#links.forEach((_, shard) => this.send(shard, message));
  }

  /**
   * Resolves once every shard that is still there has sent a message of this type.
   * @param {string} type
   * @param {number} [count] only the first so many shards
   * @returns {Promise<any[]>}
   */
  replies(type, count = this.#links.length) {
    return new Promise((resolve) => {
      const check = () => {
        const replies = this.#replies.slice(0, count).map((each) => each.get(type));
        if (!replies.every((reply, shard) => reply || this.#gone.has(shard))) return;
        this.#waiters.delete(check);
        resolve(replies.filter(Boolean));
      };
      this.#waiters.add(check);
      check();
    });
  }

  async close() {
    this.#watchdogs.forEach(clearTimeout);
    await Promise.all(this.#links.map((link) => link.close()));
  }
}
