import { createHash } from 'node:crypto';

/** @typedef {{ name: string, taken: number }} Part */

/** EasyRTC allows 32 characters in a room's name, and a part's number needs some. */
const LONGEST_STEM = 24;

/** Shares the clients of one room out over parts of a fixed size, filling gaps before it opens another. */
export class Seating {
  /** @type {Set<Part>} */
  #open = new Set();
  #parts = 0;
  #stem;
  #size;

  /**
   * @param {string} roomName
   * @param {number} size
   */
  constructor(roomName, size) {
    const digest = createHash('sha256').update(roomName).digest('hex');
    this.#stem = roomName.length > LONGEST_STEM ? `${roomName.slice(0, 15)}-${digest.slice(0, 8)}` : roomName;
    this.#size = size;
  }

  take() {
    const [part = { name: `${this.#stem}.${++this.#parts}`, taken: 0 }] = this.#open;
    if (++part.taken < this.#size) this.#open.add(part);
    else this.#open.delete(part);
    const release = () => {
      part.taken--;
      this.#open.add(part);
    };
    return { name: part.name, release };
  }
}
