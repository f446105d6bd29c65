/**
 * Tells a module that does not read its peers' messages from a server that does not pass them on. Until the module
 * has delivered one message of a kind, a telling piece of some that are sent is kept, and looked for in whatever the
 * module leaves unclaimed. A server's own chatter holds no such piece.
 */
import { bufferOf, isBytes } from '../../net/bytes.js';
import { quoteMessage } from './quote.js';
import { isStamp } from './stamps.js';

/** @typedef {import('../../public.js').WireMessage} WireMessage */
/** @typedef {{ id: string, room: string, listensFor: (kind: string) => boolean }} Peer */
/** @typedef {{ piece: Buffer, from: Peer, to?: string }} Trace */
/** @typedef {{ traces: Trace[], tracedAt: number, isStamped: boolean, sample: string | null }} Doubt */

/** Together these follow the messages of the last three seconds or more, at any rate of sending. */
const MOST_TRACES = 64;
const TRACE_EVERY_MS = 50;
const PIECE_BYTES = 24;
const DEEPEST = 8;

/**
 * @param {unknown} value
 * @returns {Buffer[]} every text and run of bytes in it
 */
function leavesOf(value, depth = DEEPEST) {
  if (typeof value === 'string') return [Buffer.from(value)];
  if (isBytes(value)) return [bufferOf(value)];
  if (typeof value !== 'object' || value === null || depth === 0) return [];
  return Object.values(value).flatMap((each) => leavesOf(each, depth - 1));
}

/** @type {WeakMap<object, Unclaimed>} */
const ofTraffic = new WeakMap();

export class Unclaimed {
  /** @type {Set<string>} the kinds that the module has shown it can deliver */
  #proven = new Set();
  /** @type {Map<string, Doubt>} the kinds that have been sent, and never delivered */
  #doubts = new Map();
  #traffic;

  /** @param {import('../../net/traffic.js').Traffic} traffic its clients share one */
  static of(traffic) {
    if (!ofTraffic.has(traffic)) ofTraffic.set(traffic, new Unclaimed(traffic));
    return /** @type {Unclaimed} */ (ofTraffic.get(traffic));
  }

  /** @param {import('../../net/traffic.js').Traffic} traffic */
  constructor(traffic) {
    this.#traffic = traffic;
  }

  get isInDoubt() {
    return this.#doubts.size > 0;
  }

  /**
   * @param {Peer} from
   * @param {string} kind
   * @param {any} data as the scenario gives it to the module
   * @param {string} [to]
   * @returns {((args: unknown[]) => void) | null} takes what the module makes of it, if this one is followed
   */
  trace(from, kind, data, to) {
    if (this.#proven.has(kind) || data === undefined) return null;
    const isStamped = isStamp(data?.stamp);
    const doubt = this.#doubts.get(kind) ?? { traces: [], tracedAt: -Infinity, isStamped, sample: null };
    if (doubt.sample !== null || performance.now() - doubt.tracedAt < TRACE_EVERY_MS) return null;
    this.#doubts.set(kind, doubt);
    doubt.tracedAt = performance.now();
    const keep = (/** @type {Uint8Array | string} */ piece) => {
      if (doubt.traces.push({ piece: Buffer.from(piece), from, to }) > MOST_TRACES) doubt.traces.shift();
    };
    if (isStamped) keep(data.stamp);
    return (args) => {
      const leaves = leavesOf(args).filter((leaf) => ![from.id, from.room].includes(String(leaf)));
      if (isStamped && leaves.some((leaf) => leaf.includes(data.stamp))) return;
      // With no stamp to be seen, as in what is encrypted, the middle of the payload stands in for it.
      const [longest] = leaves.sort((a, b) => b.length - a.length);
      const start = (longest?.length - PIECE_BYTES) >> 1;
      if (longest?.length >= PIECE_BYTES) keep(longest.subarray(start, start + PIECE_BYTES));
    };
  }

  /**
   * @param {string} kind one that the scenario listens for
   * @param {unknown} stamp
   * @param {boolean} wantsStamp the scenario listens for its stamps
   * @returns {boolean} whether the scenario can use this delivery
   */
  noteDelivery(kind, stamp, wantsStamp) {
    if (this.#proven.has(kind)) return true;
    if ((this.#doubts.get(kind)?.isStamped ?? wantsStamp) && !isStamp(stamp)) return false;
    this.#proven.add(kind);
    this.#doubts.delete(kind);
    this.#showSample();
    return true;
  }

  /**
   * @param {Peer} receiver
   * @param {WireMessage} message one that the module did nothing with
   */
  examine(receiver, message) {
    this.#traffic.unclaimed++;
    /** @type {Buffer[] | undefined} */
    let leaves;
    /** @param {Trace} trace */
    const isIn = ({ piece, from, to = receiver.id }) =>
      from !== receiver &&
      to === receiver.id &&
      (leaves ??= leavesOf(message.args)).some((leaf) => leaf.includes(piece));
    for (const [kind, doubt] of this.#doubts) {
      if (doubt.sample !== null || !receiver.listensFor(kind) || !doubt.traces.some(isIn)) continue;
      doubt.sample = quoteMessage(message);
      this.#showSample();
    }
  }

  #showSample() {
    this.#traffic.unclaimedSample = [...this.#doubts.values()].find(({ sample }) => sample)?.sample ?? null;
  }
}
