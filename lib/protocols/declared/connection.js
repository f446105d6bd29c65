/** What a protocol module's functions are called with. lib/public.d.ts documents each member. */
import { Failure, textOf } from '../../base/errors.js';

/** @typedef {import('../../public.js').Connection} Public */

const MOST_NOTES = 10;
/** @type {Set<string>} */
const noted = new Set();

/** @implements {Public} */
export class Connection {
  /** @type {Record<string, any>} */
  state = {};
  #client;
  #ownCodes;

  /**
   * @param {any} client one that `speaking` has made
   * @param {string[]} ownCodes those that the module has hints for; any other may be the server's own text
   */
  constructor(client, ownCodes) {
    this.#client = client;
    this.#ownCodes = ownCodes;
  }

  get id() {
    return this.#client.id;
  }

  set id(id) {
    this.#client.id = String(id).slice(0, 100);
  }

  get room() {
    return this.#client.room;
  }

  get identity() {
    const { identity, grant } = this.#client;
    const granted = Object.entries(grant ?? {}).map(([part, more]) => [part, { ...identity[part], ...more }]);
    return {
      ...identity,
      ...Object.fromEntries(granted),
      credential: this.#client.credentials('credential'),
    };
  }

  /** @param {unknown[]} message */
  send(...message) {
    if (this.#client.ended) throw this.#client.ended.at('message');
    this.#client.sends++;
    this.#client.write(...message);
  }

  /** @type {Public['request']} */
  request(event, ...args) {
    if (!this.#client.request) throw new TypeError('request() needs Socket.IO; use send() and waitFor()');
    this.#client.sends++;
    return this.#client.request(event, ...args);
  }

  /** @type {Public['waitFor']} */
  waitFor(matches) {
    return this.#client.waitForRaw(matches);
  }

  /** @type {Public['deliver']} */
  deliver(message) {
    this.#client.deliver(message);
  }

  /** @type {Public['updateRoom']} */
  updateRoom(change = {}) {
    this.#client.countUpdate();
    this.#client.roster?.apply(change);
  }

  /** @type {Public['fail']} */
  fail(code, message) {
    const more = { isForeignCode: !this.#ownCodes.includes(code) };
    this.#client.lose(new Failure('stay', textOf(code), textOf(message ?? 'the server refused'), more));
  }

  /** @type {Public['note']} */
  note(text) {
    if (noted.has(text) || noted.size >= MOST_NOTES) return;
    noted.add(text);
    this.#client.config.notify(String(text).slice(0, 1000));
  }
}
