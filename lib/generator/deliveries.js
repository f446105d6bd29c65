/** Stamps, by which a receiver counts and times what was sent to it. */
import { shardOf } from '../plan/layout.js';

/** @typedef {import('./virtual-user.js').VirtualUser} VirtualUser */

/** A receiver remembers this many gaps for each sender. What comes from an older one counts as a duplicate. */
const MOST_GAPS = 2048;

/**
 * @param {VirtualUser} sender
 * @param {number} plannedAt
 * @param {number} receivers
 * @returns {string} sender, number and time; where clients come and go, also the roll call and its slice
 */
export function makeStamp(sender, plannedAt, receivers) {
  const { metrics, attendance } = sender.shard;
  const stamp = `${sender.index} ${++sender.place.stamps} ${plannedAt.toFixed(3)}`;
  if (attendance) return `${stamp} ${attendance.expect(sender, receivers)}`;
  metrics.count('expected', receivers);
  return stamp;
}

/**
 * @param {VirtualUser} receiver
 * @param {string} stamp
 */
export function takeStamp(receiver, stamp) {
  const { metrics, attendance, spec } = receiver.shard;
  const parts = stamp.split(' ', 5);
  const [sender, sequence, plannedAt] = [Number(parts[0]), Number(parts[1]), Number(parts[2])];
  const isOurs =
    Number.isInteger(sender) && sender >= 0 && sender < spec.params.connections && Number.isInteger(sequence);
  if (!isOurs || !(sequence > 0 && plannedAt > 0 && plannedAt < Infinity)) return;
  if (sender === receiver.index) return;
  const kind = receiver.arrivals.note(sender, sequence);
  if (kind !== 'fresh') metrics.note(kind);
  if (kind === 'duplicated') return;
  const slice = attendance ? Number(parts[4]) : 0;
  if (attendance && !(Number.isInteger(slice) && slice >= 0 && attendance.hear(receiver, Number(parts[3]))))
    return;
  metrics.count('delivered', 1, slice);
  // Another shard's clock cannot be held against ours.
  if (shardOf(sender, spec.params, spec.shards) === spec.shard)
    metrics.time('delivery', performance.now() - plannedAt);
}

/** One receiver's memory of which numbered messages it has had from whom. */
export class Arrivals {
  /** @type {Map<number, number>} each sender's highest number so far */
  #highest = new Map();
  /** @type {Map<number, [first: number, last: number][]>} the numbers below it that have not come, in order */
  #gaps = new Map();

  get senders() {
    return this.#highest.size;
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
