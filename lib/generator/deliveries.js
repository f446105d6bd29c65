/** How far back a duplicate can be told from a late arrival, in messages of one sender. */
const WINDOW = 31;

/** One receiver's memory of which numbered messages it has had from whom. */
export class Arrivals {
  /** @type {Map<number, { highest: number, seen: number }>} `seen` has a bit for each number below the highest */
  #bySender = new Map();

  /**
   * @param {number} sender
   * @param {number} sequence from 1 up
   * @returns {'fresh' | 'reordered' | 'duplicated'}
   */
  note(sender, sequence) {
    let state = this.#bySender.get(sender);
    if (!state) this.#bySender.set(sender, (state = { highest: 0, seen: 0 }));
    const ahead = sequence - state.highest;
    if (ahead > 0) {
      state.seen = ahead >= WINDOW ? 1 : ((state.seen << ahead) | 1) & 0x7fffffff;
      state.highest = sequence;
      return 'fresh';
    }
    const bit = -ahead < WINDOW ? 1 << -ahead : 0;
    if (state.seen & bit) return 'duplicated';
    state.seen |= bit;
    return 'reordered';
  }
}
