/** What a protocol module's functions are called with. lib/protocol-api.d.ts documents each member. */
import { Failure, textOf } from '../../base/errors.js';
import { findStamps, packStamp } from './stamps.js';

/** @typedef {import('../../public.js').Connection} Public */

const MOST_NOTES = 10;
/** @type {Set<string>} */
const noted = new Set();

/** @param {import('../../public.js').WireMessage} message */
const firstArgument = ({ args }) => args[0];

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

  get subprotocol() {
    return this.#client.wire.subprotocol;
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

  /** @type {Public['emit']} */
  emit(message) {
    const client = this.#client;
    if (client.ended) throw client.ended.at('message');
    const { event = '', args } = client.noteSend(message);
    const before = client.config.traffic.bytesWritten;
    client.emit(message);
    return { event, args, bytes: client.config.traffic.bytesWritten - before };
  }

  /** @param {any[]} parts */
  send(...parts) {
    // Only Socket.IO has events, and acks to ask for.
    this.emit(this.#client.exchange ? { event: parts[0], args: parts.slice(1) } : { args: [parts[0]] });
  }

  /** @type {Public['ask']} */
  ask(message) {
    if (!this.#client.exchange)
      throw new TypeError('request() and ask() need Socket.IO; use send() and waitFor()');
    return this.#client.exchange(this.#client.noteSend(message));
  }

  /** @type {Public['request']} */
  request(event, ...args) {
    return this.ask({ event, args }).then(firstArgument);
  }

  /** @type {Public['next']} */
  next(matches) {
    return this.#client.next(matches);
  }

  /** @type {Public['waitFor']} */
  waitFor(matches) {
    return this.next((message) => matches(message.args[0], message.event, message)).then(firstArgument);
  }

  /** @type {Public['packStamp']} */
  packStamp(kind, stamp) {
    return packStamp(kind, stamp);
  }

  /** @type {Public['findStamps']} */
  findStamps(payload) {
    return findStamps(payload);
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
