/** Far above real use, and under 100 MB together. A server that sends more cannot fill the generator's memory. */
const MOST_ROOMS = 1000;
const MOST_ENTRIES = 500_000;
const LONGEST_NAME = 128;

/**
 * Who a client believes is in its rooms, by the rules of EasyRTC's browser client. A list replaces whatever
 * came before it, so an update that overtakes an older list is lost, as it is in a browser.
 */
export class Roster {
  /** @type {Map<string, Set<string>>} */
  #rooms = new Map();
  #entries = 0;
  /** When a member was last added or removed. */
  changedAt = 0;
  /** The server has sent more than a roster may hold. */
  isOverfull = false;
  /** @type {Set<string> | null} those who were announced before a list that left them out */
  #overtaken;

  /**
   * @param {boolean} [forgivesRace] The original easyrtc lets updates overtake the token. Its browser client
   *   announces each newcomer once more, which repairs that, and our clients do not.
   */
  constructor(forgivesRace = false) {
    this.#overtaken = forgivesRace ? new Set() : null;
  }

  /** @param {any} roomData from a token, a reply or a push */
  apply(roomData) {
    for (const [name, room] of Object.entries(roomData ?? {})) {
      if (room?.roomStatus === 'leave') {
        this.#forget(name);
      } else if (room?.clientList) {
        if (this.#overtaken?.size === 0) this.#overtaken = new Set(this.#rooms.get(name));
        this.#forget(name);
        this.#add(name, room.clientList);
        this.changedAt = performance.now();
      } else if (room?.clientListDelta) {
        this.#add(name, room.clientListDelta.updateClient);
        this.#remove(name, room.clientListDelta.removeClient);
      }
    }
  }

  /** @param {string} name */
  #forget(name) {
    this.#entries -= this.#rooms.get(name)?.size ?? 0;
    this.#rooms.delete(name);
  }

  /**
   * @param {string} name
   * @param {object | undefined} clients by id
   */
  #add(name, clients) {
    const ids = this.#rooms.get(name) ?? new Set();
    const before = ids.size;
    this.isOverfull ||= before === 0 && (this.#rooms.size >= MOST_ROOMS || name.length > LONGEST_NAME);
    for (const id in clients) {
      this.isOverfull ||= this.#entries + ids.size - before >= MOST_ENTRIES || id.length > LONGEST_NAME;
      if (!this.isOverfull) ids.add(id);
    }
    if (ids.size === before) return;
    this.#rooms.set(name, ids);
    this.#entries += ids.size - before;
    this.changedAt = performance.now();
  }

  /**
   * @param {string} name
   * @param {object | undefined} clients by id
   */
  #remove(name, clients) {
    for (const id in clients) {
      if (!this.#rooms.get(name)?.delete(id)) continue;
      this.#entries--;
      this.changedAt = performance.now();
    }
  }

  /**
   * Whether the roster has all of a room's members and none who have left. Strangers may be on a live server.
   * @param {string} room
   * @param {readonly { id: string }[]} members
   * @param {((id: string) => boolean)} mayBeStranger
   */
  isRight(room, members, mayBeStranger) {
    const ids = this.#rooms.get(room) ?? new Set();
    if (!members.every(({ id }) => ids.has(id))) return false;
    if (ids.size === members.length) return true;
    const expected = new Set(members.map(({ id }) => id));
    return [...ids].every((id) => expected.has(id) || mayBeStranger(id));
  }

  /**
   * Whether all that it lacks was lost to a race that real clients repair.
   * @param {string} room
   * @param {readonly { id: string }[]} members
   */
  isRaced(room, members) {
    const lacking = members.filter(({ id }) => !this.#rooms.get(room)?.has(id));
    return lacking.length > 0 && lacking.every(({ id }) => this.#overtaken?.has(id));
  }
}
