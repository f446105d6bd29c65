/** More than this cannot be a race with the token. */
const MOST_EARLY_DELTAS = 10_000;

/** Who a client believes is in its rooms. */
export class Roster {
  /** @type {Map<string, Set<string>>} */
  #rooms = new Map();
  /** @type {Map<string, any[]>} deltas that came before their room's list */
  #early = new Map();
  /** When a member was last added or removed. */
  changedAt = 0;

  /** @param {any} roomData from a token, a reply or a push */
  apply(roomData) {
    for (const [name, room] of Object.entries(roomData ?? {})) {
      if (room?.roomStatus === 'leave') {
        this.#rooms.delete(name);
      } else if (room?.clientList) {
        this.#rooms.set(name, new Set(Object.keys(room.clientList)));
        this.changedAt = performance.now();
        // On easyrtc, a delta can overtake the token and be newer than the list in it.
        for (const delta of this.#early.get(name) ?? []) this.#applyDelta(name, delta);
        this.#early.delete(name);
      } else if (room?.clientListDelta) {
        this.#applyDelta(name, room.clientListDelta);
      }
    }
  }

  /**
   * @param {string} name
   * @param {any} delta
   */
  #applyDelta(name, delta) {
    const ids = this.#rooms.get(name);
    if (!ids) {
      const early = this.#early.get(name) ?? [];
      if (early.length < MOST_EARLY_DELTAS) early.push(delta);
      this.#early.set(name, early);
      return;
    }
    let changes = -ids.size;
    for (const id in delta.updateClient) ids.add(id);
    changes += ids.size;
    for (const id in delta.removeClient) if (ids.delete(id)) changes++;
    if (changes > 0) this.changedAt = performance.now();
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
}
