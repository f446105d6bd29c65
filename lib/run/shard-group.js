/** The coordinator's hold on a trial's shards: messages to all of them, their replies, and their barriers. */
import { Failure } from '../base/errors.js';

/** @typedef {import('../generator/messages.js').ToShard} ToShard */
/** @typedef {import('../generator/messages.js').FromShard} FromShard */
/** @typedef {Extract<FromShard, { type: 'barrier' }>} Arrival */

/** A running shard ticks twice a second, so this much silence means that its event loop is stuck. */
const SILENT_SECONDS = 20;

export class ShardGroup {
  /** @type {Map<string, FromShard>[]} each shard's latest reply of each type */
  #replies;
  /** @type {Set<number>} */
  #gone = new Set();
  /** @type {Set<() => void>} */
  #waiters = new Set();
  /** @type {Map<number, Arrival>} */
  #atBarrier = new Map();
  /** @type {Map<number, number>} the seconds for which each running shard has been silent */
  #silences = new Map();
  /** Silence is counted in turns of this timer, so that a time in which we were suspended ourselves counts as one. */
  #watchdog = setInterval(() => this.#checkSilences(), 1000).unref();
  #ports;
  #events;

  /**
   * @param {import('../generator/messages.js').ShardPort[]} ports
   * @param {object} events
   * @param {(entry: import('../record/schema.js').ShardEntry) => void} events.onEntry
   * @param {(text: string) => void} events.onNotice
   * @param {(values: string[]) => void} events.onSecrets
   * @param {(barrier: Arrival['barrier']) => Promise<void> | void} events.onBarrier all have reached it, and wait until this is done
   * @param {(failure: Failure) => void} events.onFailure
   */
  constructor(ports, events) {
    this.#ports = ports;
    this.#events = events;
    this.size = ports.length;
    this.#replies = ports.map(() => new Map());
    ports.forEach((port, shard) => port.listen((message) => this.#receive(shard, message)));
  }

  /**
   * @param {number} shard
   * @param {FromShard} message
   */
  #receive(shard, message) {
    switch (message.type) {
      case 'entry':
        this.#silences.set(shard, 0);
        return this.#events.onEntry(message.entry);
      case 'notice':
        return this.#events.onNotice(message.text);
      case 'secrets':
        return this.#events.onSecrets(message.values);
      case 'barrier':
        return void this.#arrive(shard, message);
      case 'fatal':
        if (message.isGone) this.#gone.add(shard);
        this.#events.onFailure(Failure.from(message.failure));
    }
    if (message.type === 'done' || this.#gone.has(shard)) this.#silences.delete(shard);
    this.#replies[shard].set(message.type, message);
    for (const check of this.#waiters) check();
  }

  #checkSilences() {
    for (const [shard, seconds] of this.#silences) {
      this.#silences.set(shard, seconds + 1);
      if (seconds < SILENT_SECONDS) continue;
      const failure = new Failure(
        'generator',
        'WORKER_LOST',
        `A generator process was silent for ${SILENT_SECONDS} s.`,
      );
      this.#receive(shard, { type: 'fatal', isGone: true, failure });
    }
  }

  /**
   * @param {number} shard
   * @param {Arrival} arrival
   */
  async #arrive(shard, arrival) {
    this.#atBarrier.set(shard, arrival);
    if (this.#atBarrier.size < this.size) return;
    const all = [...this.#atBarrier.values()];
    const { barrier } = all.find((each) => each.barrier.goesFirst) ?? arrival;
    const members = all.flatMap((each) => each.members);
    /** @type {Record<string, number>} */
    const tally = {};
    for (const [name, amount] of all.flatMap((each) => Object.entries(each.tally)))
      tally[name] = (tally[name] ?? 0) + amount;
    const released = [...this.#atBarrier].filter(([, each]) => each.barrier.name === barrier.name);
    for (const [index] of released) this.#atBarrier.delete(index);
    await this.#events.onBarrier(barrier);
    for (const [index] of released) this.send(index, { type: 'release', members, tally });
  }

  /**
   * @param {number} shard
   * @param {ToShard} message
   */
  send(shard, message) {
    if (!this.#gone.has(shard)) this.#ports[shard].send(message);
  }

  /** @param {ToShard} message */
  broadcast(message) {
    this.#ports.forEach((_, shard) => this.send(shard, message));
  }

  /**
   * Resolves once every shard that is still there has sent a message of this type.
   * @template {FromShard['type']} Type
   * @param {Type} type
   * @param {number} [count] only the first so many shards
   * @returns {Promise<Extract<FromShard, { type: Type }>[]>}
   */
  replies(type, count = this.size) {
    return new Promise((resolve) => {
      const check = () => {
        const replies = this.#replies.slice(0, count).map((each) => each.get(type));
        if (!replies.every((reply, shard) => reply || this.#gone.has(shard))) return;
        this.#waiters.delete(check);
        resolve(/** @type {any} */ (replies.filter(Boolean)));
      };
      this.#waiters.add(check);
      check();
    });
  }

  async close() {
    clearInterval(this.#watchdog);
    await Promise.all(this.#ports.map((port) => port.close()));
  }
}
