import { createHash } from 'node:crypto';

/** @typedef {{ name: string, number: number, ids: Set<string> }} Part */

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
  /** @type {Map<number, Part>} those that somebody is in */
  #parts = new Map();
  /** No lower number is free. */
  #lowestFree = 1;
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

  /**
   * @param {string} id
   * @param {string} [wish] the name of the part that it was in before, which it gets if that has a seat
   */
  seat(id, wish = '') {
    const taken = this.#seats.get(id);
    if (taken) return taken;
    const wished = Number(/\.([1-9]\d{0,6})$/.exec(wish)?.[1]);
    const isGranted = wished && (this.#parts.get(wished)?.ids.size ?? 0) < this.#size;
    while (this.#parts.has(this.#lowestFree)) this.#lowestFree++;
    const [gap] = this.#open;
    const number = isGranted ? wished : (gap?.number ?? this.#lowestFree);
    const part = this.#parts.get(number) ?? { name: `${this.#stem}.${number}`, number, ids: new Set() };
    this.#parts.set(number, part);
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
    if (part.ids.size > 0) return void this.#open.add(part);
    this.#open.delete(part);
    this.#parts.delete(part.number);
    this.#lowestFree = Math.min(this.#lowestFree, part.number);
  }
}
