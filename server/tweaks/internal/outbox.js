import { merge } from './changes.js';
import { encode } from './frames.js';

/** @typedef {import('./changes.js').Change} Change */
/**
 * @typedef {object} Notice a change on its way out
 * @property {Change} change
 * @property {number} time orders it against the lists that a receiver is sent
 * @property {Map<Held | null, Held>} after what a receiver waits for with it, by what it waited for before
 */
/**
 * The changes that wait for a receiver, newest first. Receivers that wait for the same ones share one object,
 * and with it one encoding.
 * @typedef {{ change: Change, earlier: Held | null, encoded?: import('./frames.js').Encoded[] }} Held
 */

/** A login that is this many changes behind its roster has stalled, and nothing more is kept for it. */
const MOST_MISSED = 10_000;

/** The room updates that one socket has yet to be sent. They go out ahead of any event or list that it is sent. */
export class Outbox {
  /** @type {any} EasyRTC's private record of the application that it logged in to */
  app = null;
  /** It may not know what was said before this: it joined a room then, or was sent what may have been a list. */
  staleAt = 0;
  isAwaitingToken = false;
  /** @type {import('./repeats.js').Told | null} set during its login */
  told = null;
  /** @type {Map<string, string>} the names that it knows its rooms by, where those differ */
  roomNames = new Map();
  /** @type {((text: string) => string) | null} applied to the next write */
  rewrite = null;
  /** Set while a reply that has no bearing on its rosters is written. */
  mayOvertake = false;
  /** @type {Held | null} */
  #held = null;
  /** @type {Notice[] | null} the changes since the roster in its token was built, until the token is sent */
  #missed = null;

  /**
   * @param {any} socket
   * @param {import('./line.js').Line} line
   * @param {() => number} tick
   */
  constructor(socket, line, tick) {
    this.socket = socket;
    this.line = line;
    /** @type {(...args: any[]) => unknown} the socket's own, beneath the tweaks */
    this.emit = socket.emit.bind(socket);
    line.beforeWrite = (data) => {
      const { rewrite } = this;
      this.rewrite = null;
      if (this.mayOvertake) return data;
      this.#release();
      if (typeof data !== 'string' || data.includes('"clientList"')) this.staleAt = tick();
      return rewrite ? rewrite(data) : data;
    };
  }

  /** @param {Notice} notice */
  hold(notice) {
    let held = notice.after.get(this.#held);
    if (!held) notice.after.set(this.#held, (held = { change: notice.change, earlier: this.#held }));
    this.#held = held;
    if (this.#missed && this.#missed.push(notice) > MOST_MISSED) this.#missed = null;
  }

  /** Sends the updates, unless a token that would overwrite them is on its way. */
  flush() {
    if (this.#missed || !this.#held) return;
    this.#release();
    this.line.flush();
  }

  /** @param {import('./frames.js').Encoded} message one that may wait for the line's window */
  send(message) {
    this.#release();
    this.#push(message);
    this.line.flushSoon();
  }

  /** @param {any[]} args those of `socket.emit`, for a room update that is not shared */
  sendAlone(args) {
    // Under a binary parser any write may be a list, but this one is known not to be.
    const { staleAt } = this;
    this.emit(...args);
    this.staleAt = staleAt;
  }

  /** From now until the token is sent, its roster grows stale. */
  noteRosterBuilt() {
    this.#missed = null;
    this.flush();
    this.#missed = [];
  }

  /**
   * Follows the token with the changes that its roster lacks.
   * @param {() => void} send
   */
  sendToken(send) {
    const missed = this.#missed;
    this.isAwaitingToken = false;
    this.#missed = null;
    if (missed) this.#held = null;
    send();
    for (const notice of missed ?? []) this.hold(notice);
    this.flush();
  }

  #release() {
    const held = this.#held;
    this.#held = null;
    if (!held || !this.socket.connected) return;
    if (!held.encoded) {
      const changes = [];
      for (let each = /** @type {Held | null} */ (held); each; each = each.earlier) changes.push(each.change);
      held.encoded = merge(changes.reverse()).map((roomData) =>
        encode(this.socket, 'easyrtcCmd', {
          msgData: { roomData },
          msgType: 'roomData',
          serverTime: Date.now(),
        }),
      );
    }
    for (const update of held.encoded) this.#push(update);
  }

  /** @param {import('./frames.js').Encoded} encoded */
  #push({ packet, writes }) {
    this.socket.notifyOutgoingListeners?.(packet);
    for (const write of writes) this.line.push(write);
  }
}
