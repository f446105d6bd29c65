/**
 * At whom a message is expected while clients come and go.
 *
 * The shards meet for a numbered roll call ten times a second, and tell each other who has come and who is about
 * to leave. A stamp names the roll call that its sender knew. It is expected at those who were listed then, and only
 * they count it, so no two clocks are ever compared. A client is struck off shortly before it leaves. Where the
 * server is so slow that it still misses messages, those are counted as unattended, and are not expected after all.
 */

import { isSlow } from '../plan/layout.js';

/** @typedef {import('./virtual-user.js').VirtualUser} VirtualUser */
/**
 * @typedef {object} Listing one client's time on the list
 * @property {import('./room-members.js').Member} member
 * @property {number} first the first roll call that lists it
 * @property {number} last
 * @property {Uint16Array | null} had how many stamps of each recent roll call it has sent or received
 * @property {number} leftAt
 */
/**
 * @typedef {object} Roll the time from one roll call to the next
 * @property {number} number
 * @property {number} slice
 * @property {number} startedAt
 * @property {number} endedAt
 * @property {number} heardAt when one of its messages last arrived on this shard
 * @property {Record<string, number>} stamps by room: this shard's at first, and two roll calls later everyone's
 */

export const ROLL_MS = 100;
/** What was sent this much longer ago than any delivery took is not still on its way. */
const LATENESS_MARGIN = 1.25;
/** A slow delivery tells of the server's pace for as long as it took, and at least for this long. */
const TELLING_MS = 1000;
const MOST_ROLLS = 1200;
const ROOM = 'room ';

export class Attendance {
  /** @type {Roll[]} the recent ones, oldest first */
  #rolls = [];
  /** The roll call that this shard last reported to. */
  #reported = 0;
  /** @type {Map<VirtualUser, Listing>} the listed, and those who are struck off and still here */
  #present = new Map();
  /** @type {Listing[]} those who have left, while messages may still turn out to have been on their way */
  #gone = [];
  #shard;
  #kept;

  /** @param {import('./context.js').ShardContext} shard */
  constructor(shard) {
    this.#shard = shard;
    this.#kept = Math.min(MOST_ROLLS, 20 + Math.ceil(shard.spec.timeoutMs / ROLL_MS));
  }

  /** @param {number} number */
  #roll(number) {
    return this.#rolls[number - (this.#rolls[0]?.number ?? 0)];
  }

  /**
   * @param {boolean} isBusy this shard needs further roll calls
   * @returns {Promise<boolean>} whether any does
   */
  async call(isBusy) {
    const { metrics, spec, restart } = this.#shard;
    const number = ++this.#reported;
    const closed = this.#roll(number - 2);
    const slice = metrics.slices?.at(performance.now()) ?? 0;
    const changes = this.#takeChanges(number);
    const isWaited = isBusy || this.#gone.some(({ last }) => last > number - 2);
    const { tally, members } = await this.#shard.meet({ name: 'roll' }, changes, {
      ...closed?.stamps,
      slice,
      busy: Number(isWaited),
      ...restart?.report(),
    });
    const now = performance.now();
    this.#shard.members.change(members);
    restart?.learn(tally);
    if (closed) closed.stamps = tally;
    if (this.#rolls.length > 0) this.#roll(number - 1).endedAt = now;
    this.#rolls.push({
      number,
      slice: Math.floor(tally.slice / spec.shards),
      startedAt: now,
      endedAt: Infinity,
      heardAt: 0,
      stamps: {},
    });
    if (this.#rolls.length > 2 * this.#kept) this.#rolls.shift();
    const due = this.#gone.findLastIndex(({ last }) => last < number - this.#kept) + 1;
    for (const listing of this.#gone.splice(0, due)) this.#excuse(listing);
    return tally.busy > 0;
  }

  /**
   * @param {number} number
   * @returns {import('./room-members.js').Change[]}
   */
  #takeChanges(number) {
    /** @type {import('./room-members.js').Change[]} */
    const changes = [];
    for (const [user, listing] of this.#present) {
      const [index, id, room] = listing.member;
      const member = user.isOnline ? user.member : null;
      const isHere = member?.[1] === id && member[2] === room;
      if (listing.last === Infinity && (!isHere || user.isLeaving)) {
        listing.last = number - 1;
        changes.push([index, id, room, 'left']);
      }
      if (listing.had && listing.last === Infinity) listing.had[number % this.#kept] = 0;
      if (isHere) continue;
      listing.leftAt = user.leftAt ?? performance.now() - ROLL_MS;
      this.#present.delete(user);
      this.#gone.push(listing);
    }
    for (const user of this.#shard.users) {
      const member = user.isOnline && !user.isLeaving && !this.#present.has(user) && user.member;
      if (!member) continue;
      this.#present.set(user, { member, first: number, last: Infinity, had: null, leftAt: Infinity });
      changes.push(member);
    }
    return changes;
  }

  /**
   * Whether every shard has heard that this user is leaving.
   * @param {VirtualUser} user
   */
  isStruckOff(user) {
    return (this.#present.get(user)?.last ?? -Infinity) < this.#reported - 1;
  }

  /**
   * @param {VirtualUser} user
   * @param {number} number
   * @param {boolean} isJudged what is reported apart needs no excuse when it is missed
   * @returns {boolean} whether that roll call listed it
   */
  #noteHad(user, number, isJudged) {
    const listing = this.#present.get(user);
    if (!listing || number < listing.first || number > listing.last) return false;
    if (isJudged && number > Math.min(listing.last, this.#reported) - this.#kept)
      (listing.had ??= new Uint16Array(this.#kept))[number % this.#kept]++;
    return true;
  }

  /**
   * Counts a message as expected, unless its sender is leaving and will not wait for the server to take it.
   * @param {VirtualUser} sender
   * @param {number} receivers
   * @param {import('./ledger.js').Ledger} ledger
   * @returns {string} what the stamp must carry
   */
  expect(sender, receivers, ledger) {
    const roll = this.#rolls.at(-1);
    if (!roll || sender.isLeaving) return '0 0';
    if (ledger === this.#shard.metrics && !sender.isSlow) {
      const key = ROOM + sender.member?.[2];
      roll.stamps[key] = (roll.stamps[key] ?? 0) + 1;
      this.#noteHad(sender, roll.number, true);
    }
    ledger.count('expected', receivers, roll.slice);
    return `${roll.number} ${roll.slice}`;
  }

  /**
   * @param {VirtualUser} receiver
   * @param {number} number the roll call in the stamp
   * @param {boolean} isJudged
   * @returns {boolean} whether the message was expected here
   */
  hear(receiver, number, isJudged) {
    const roll = this.#roll(number);
    if (roll && isJudged) roll.heardAt = performance.now();
    return this.#noteHad(receiver, number, isJudged);
  }

  /**
   * How long deliveries took, at the most, around a moment.
   * @param {number} moment
   */
  latenessAt(moment) {
    let longestMs = 0;
    for (const { startedAt, heardAt } of this.#rolls) {
      const tookMs = heardAt - startedAt;
      if (startedAt <= moment && heardAt + Math.max(TELLING_MS, tookMs) >= moment)
        longestMs = Math.max(longestMs, tookMs);
    }
    return LATENESS_MARGIN * longestMs;
  }

  /** @param {Listing} listing */
  #excuse({ member, first, last, had, leftAt }) {
    if (isSlow(member[0], this.#shard.spec.params)) return;
    const since = leftAt - this.latenessAt(leftAt);
    for (let number = last; number >= first && number > last - this.#kept; number--) {
      const roll = this.#roll(number);
      if (!roll || roll.endedAt < since) return;
      const missed = (roll.stamps[ROOM + member[2]] ?? 0) - (had?.[number % this.#kept] ?? 0);
      if (missed > 0) this.#shard.metrics.unattended(missed, roll.slice);
    }
  }

  /** Decides about all who have left, now that no more is to be learned of the server's pace. */
  close() {
    for (const listing of this.#gone.splice(0)) this.#excuse(listing);
  }
}
