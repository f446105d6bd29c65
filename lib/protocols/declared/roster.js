/** A server that names more than this cannot fill the generator's memory. */
const MOST_ENTRIES = 500_000;

/** Who a client believes is in its one room. */
export class Roster {
  /** @type {Set<string>} */
  #ids = new Set();
  /** When a member was last added or removed. */
  changedAt = 0;
  #hasList = false;
  #client;

  /** @param {{ id: string }} client counts as a member, whether the server lists it or not */
  constructor(client) {
    this.#client = client;
  }

  /** @param {string[]} others whom the join met, unless the module has told who is there itself */
  begin(others) {
    if (!this.#hasList) this.apply({ added: others });
  }

  /** @param {import('../../public.js').RoomChange} change */
  apply({ all, added = [], removed = [] }) {
    const before = this.#ids;
    let hasChanged = false;
    if (all) {
      this.#hasList = true;
      this.#ids = new Set(all.map(String));
      hasChanged = this.#ids.size !== before.size || all.some((id) => !before.has(String(id)));
    }
    for (const id of added.map(String)) {
      if (this.#ids.has(id) || this.#ids.size >= MOST_ENTRIES) continue;
      this.#ids.add(id);
      hasChanged = true;
    }
    for (const id of removed) hasChanged = this.#ids.delete(String(id)) || hasChanged;
    if (hasChanged || this.changedAt === 0) this.changedAt = performance.now();
  }

  /** @type {import('../client.js').Roster['isRight']} */
  isRight(_room, members, mayBeStranger) {
    const expected = new Set(members.map(({ id }) => id));
    return (
      members.every(({ id }) => id === this.#client.id || this.#ids.has(id)) &&
      [...this.#ids].every((id) => expected.has(id) || mayBeStranger(id))
    );
  }
}
