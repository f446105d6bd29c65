import { createHash } from 'node:crypto';

/** @typedef {{ name: string, ids: Set<string> }} Part */

/** EasyRTC allows 32 characters in a room's name, and a part's number needs some. */
const LONGEST_STEM = 24;

/**
 * What the names of a room's parts start with.
 * @param {string} roomName
 */
export function stemOf(roomName) {
  if (roomName.length <= LONGEST_STEM) return roomName;
  return `${roomName.slice(0, 15)}-${createHash('sha256').update(roomName).digest('hex').slice(0, 8)}`;
}

/** Shares the clients of one room out over parts of a fixed size, filling gaps before it opens another. */
export class Seating {
  /** @type {Set<Part>} */
  #open = new Set();
  /** @type {Map<string, Part>} by client */
  #seats = new Map();
  #parts = 0;
  #stem;
  #size;

  /**
   * @param {string} roomName
   * @param {number} size
   */
  constructor(roomName, size) {
    this.#stem = stemOf(roomName);
    this.#size = size;
  }

  get isEmpty() {
    return this.#seats.size === 0;
  }

  /** @param {string} id */
  partOf(id) {
    return this.#seats.get(id);
  }

  /** @param {string} id */
  seat(id) {
    const taken = this.#seats.get(id);
    if (taken) return taken;
    const [part = { name: `${this.#stem}.${++this.#parts}`, ids: new Set() }] = this.#open;
    this.#seats.set(id, part);
    if (part.ids.add(id).size < this.#size) this.#open.add(part);
    else this.#open.delete(part);
    return part;
  }

  /** @param {string} id */
  release(id) {
    const part = this.#seats.get(id);
    if (!part) return;
    this.#seats.delete(id);
    part.ids.delete(id);
    this.#open.add(part);
  }
}
