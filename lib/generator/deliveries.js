/** Stamps, by which a receiver counts and times what was sent to it. */
import { isSlow, shardOf } from '../plan/layout.js';
import { BATCH_MS } from '../plan/reading.js';
import { SLOW_MS } from '../plan/thresholds.js';

/** @typedef {import('./virtual-user.js').VirtualUser} VirtualUser */

/** A receiver remembers this many gaps for each sender. What comes from an older one counts as a duplicate. */
const MOST_GAPS = 2048;
const [SPACE, ZERO] = Buffer.from(' 0');
const MOST_DIGITS = 15;
const fields = new Float64Array(6);

/** A stamp that is not counted like any other ends with the sum of these. */
const FLAGS = {
  lossy: 1,
  outage: 2,
  /** It is for some of the room only, so its sender cannot tell whether a slow client is among them. */
  unsorted: 4,
  /** Nobody knows whom it is for, so it is only timed. */
  uncounted: 8,
};

/** @type {(metrics: import('./metrics.js').Metrics, flags: number) => import('./ledger.js').Ledger} */
const ledgerOf = (metrics, flags) =>
  flags & FLAGS.outage ? metrics.apart('outage') : flags & FLAGS.lossy ? metrics.apart('lossy') : metrics;

/**
 * @param {VirtualUser} sender
 * @param {number} plannedAt
 * @param {number} receivers
 * @param {string} [kind]
 * @returns {string} sender, number and time in microseconds; where clients come and go, also the roll call and its slice
 */
export function makeStamp(sender, plannedAt, receivers, kind) {
  const { metrics, attendance, members, restart, spec } = sender.shard;
  if (spec.rehearsed?.unstamped.includes(String(kind))) return '';
  if (kind === undefined && spec.lossy.length > 0)
    throw new TypeError(
      'the protocol has lossy kinds of message, so give stamp() the kind as its third argument',
    );
  let flags = (spec.lossy.includes(String(kind)) ? FLAGS.lossy : 0) + (restart?.covers() ? FLAGS.outage : 0);
  const time = Math.round(1000 * plannedAt);
  if (spec.rehearsed?.oneWay.includes(String(kind)))
    return `${sender.index} 1 ${time}${attendance ? ' 0 0' : ''} ${flags + FLAGS.uncounted}`;

  let slow = 0;
  if (spec.params.impaired && !(flags & FLAGS.outage) && !(attendance && sender.isLeaving)) {
    const room = members.of(sender.member?.[2] ?? '');
    if (sender.isSlow) slow = receivers;
    else if (receivers >= room.length - 1) slow = Math.min(receivers, members.countSlow(room));
    else flags += FLAGS.unsorted;
    metrics.apart('impaired').count('expected', slow);
  }

  const ledger = ledgerOf(metrics, flags);
  let stamp = `${sender.index} ${++sender.place.stamps} ${time}`;
  if (attendance) stamp += ` ${attendance.expect(sender, receivers - slow, ledger)}`;
  else ledger.count('expected', receivers - slow);
  return flags ? `${stamp} ${flags}` : stamp;
}

/**
 * Fills `fields` without making a string or an array, since this runs for every delivery.
 * @param {string} stamp
 * @returns {number} how many there are, or 0 for text that is not whole numbers with spaces between them
 */
function readFields(stamp) {
  let [count, value, digits] = [0, 0, 0];
  for (let at = 0; at <= stamp.length; at++) {
    const code = at < stamp.length ? stamp.charCodeAt(at) : SPACE;
    if (code >= ZERO && code <= ZERO + 9 && digits++ < MOST_DIGITS) {
      value = 10 * value + (code - ZERO);
    } else if (code === SPACE && digits > 0 && count < fields.length) {
      fields[count++] = value;
      value = digits = 0;
    } else return 0;
  }
  return count;
}

/**
 * @param {VirtualUser} receiver
 * @param {string} stamp
 */
export function takeStamp(receiver, stamp) {
  const { metrics, attendance, spec } = receiver.shard;
  const count = readFields(stamp);
  const usual = attendance ? 5 : 3;
  if (count !== usual && count !== usual + 1) return;
  const sender = fields[0];
  const flags = count > usual ? fields[usual] : 0;
  if (sender >= spec.params.connections || sender === receiver.index || fields[1] === 0) return;
  const isOfSlow = !(flags & FLAGS.outage) && (receiver.isSlow || isSlow(sender, spec.params));
  const timed = isOfSlow ? metrics.apart('impaired') : ledgerOf(metrics, flags & FLAGS.outage);
  const counted = isOfSlow && !(flags & FLAGS.unsorted) ? timed : ledgerOf(metrics, flags);
  if (!(flags & FLAGS.uncounted)) {
    const kind = receiver.arrivals.note(sender, fields[1]);
    if (kind !== 'fresh') metrics.note(kind);
    if (kind === 'duplicated') return;
    if (attendance && !attendance.hear(receiver, fields[3], counted === metrics)) return;
    counted.count('delivered', 1, attendance ? fields[4] : 0);
  }
  // Another shard's clock cannot be held against ours.
  if (shardOf(sender, spec.params, spec.shards) !== spec.shard) return;
  const ms = (flags & FLAGS.uncounted ? performance.now() : counted.deliveredAt) - fields[2] / 1000;
  const { batch } = receiver.client.wire;
  if (!batch || batch.isTimed()) timed.time('delivery', ms);
  else metrics.noteUntimed(ms - batch.waitedMs);
  // The wait for a batch may be what made it late, so the next ones are read in time to tell.
  if (batch && ms > SLOW_MS && ms <= SLOW_MS + 2 * BATCH_MS) batch.readPromptly();
}

/** One receiver's memory of which numbered messages it has had from whom. */
export class Arrivals {
  /** @type {Map<number, number>} each sender's highest number so far */
  #highest = new Map();
  /** @type {Map<number, [first: number, last: number][]>} the numbers below it that have not come, in order */
  #gaps = new Map();

  get senders() {
    return [...this.#highest.keys()];
  }

  /**
   * @param {number} sender
   * @param {number} sequence from 1 up
   * @returns {'fresh' | 'reordered' | 'duplicated'}
   */
  note(sender, sequence) {
    const highest = this.#highest.get(sender) ?? 0;
    if (sequence === highest + 1) {
      this.#highest.set(sender, sequence);
      return 'fresh';
    }
    const gaps = this.#gaps.get(sender) ?? [];
    if (sequence > highest) {
      this.#highest.set(sender, sequence);
      if (gaps.push([highest + 1, sequence - 1]) > MOST_GAPS) gaps.shift();
      this.#gaps.set(sender, gaps);
      return 'fresh';
    }
    const at = gaps.findLastIndex(([first]) => first <= sequence);
    if (at < 0 || gaps[at][1] < sequence) return 'duplicated';
    /** @type {typeof gaps} */
    const rest = [
      [gaps[at][0], sequence - 1],
      [sequence + 1, gaps[at][1]],
    ];
    gaps.splice(at, 1, ...rest.filter(([first, last]) => first <= last));
    return 'reordered';
  }
}
