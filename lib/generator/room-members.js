/** @typedef {[index: number, id: string, room: string]} Member */

/** Who is in which room, on all shards, as of the last barrier: the truth that rosters are held against. */
export class RoomMembers {
  /** @type {Map<string, { index: number, id: string }[]>} */
  #rooms = new Map();
  /** @type {Set<string> | null} the ids that have been ours, on a server where others may be too */
  #ours;

  /** @param {boolean} allowsStrangers */
  constructor(allowsStrangers) {
    this.#ours = allowsStrangers ? new Set() : null;
  }

  /** @param {Member[]} members */
  replace(members) {
    this.#rooms = new Map();
    for (const [index, id, room] of members.sort((a, b) => a[0] - b[0])) {
      if (!this.#rooms.get(room)?.push({ index, id })) this.#rooms.set(room, [{ index, id }]);
      this.#ours?.add(id);
    }
  }

  /** @param {string} room */
  of(room) {
    return this.#rooms.get(room) ?? [];
  }

  get largestRoom() {
    return [...this.#rooms.values()].reduce((most, members) => Math.max(most, members.length), 0);
  }

  /** @param {import('../protocols/client.js').Client} client */
  isRight({ roster, room }) {
    return Boolean(roster?.isRight(room, this.of(room), (id) => this.#ours?.has(id) === false));
  }
}
