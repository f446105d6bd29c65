/** A receiver remembers this many gaps for each sender. What comes from an older one counts as a duplicate. */
const MOST_GAPS = 2048;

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
