import { isSlow } from '../plan/layout.js';

/** @typedef {[index: number, id: string, room: string]} Member */

/** @typedef {Member | [...Member, 'left']} Change */

/** Of those who have left, this many are remembered, so that a long run needs no more memory than a short one. */
const MOST_GONE = 10_000;

/** Who is in which room, on all shards, as of the last barrier: the truth that rosters are held against. */
export class RoomMembers {
  /** @type {Map<string, { index: number, id: string }[]>} */
  #rooms = new Map();
  /** @type {Set<string> | null} the ids that have been ours, on a server where others may be too */
  #ours;
  /** @type {string[]} */
  #gone = [];

  /** @type {WeakMap<object, number>} */
  #slowIn = new WeakMap();
  #params;

  /** @param {Pick<import('./messages.js').ShardSpec, 'allowsStrangers' | 'params'>} spec */
  constructor({ allowsStrangers, params }) {
    this.#params = params;
    this.#ours = allowsStrangers ? new Set() : null;
  }

  /** @param {Change[]} members */
  replace(members) {
    this.#rooms = new Map();
    for (const [index, id, room] of members.sort((a, b) => a[0] - b[0])) {
      if (!this.#rooms.get(room)?.push({ index, id })) this.#rooms.set(room, [{ index, id }]);
      this.#ours?.add(id);
    }
  }

  /** @param {Change[]} changes */
  change(changes) {
    // A scenario may still hold a room's list, so each room that changes gets a new one.
    /** @type {Map<string, Map<string, { index: number, id: string }>>} */
    const changed = new Map();
    for (const [index, id, room, left] of changes) {
      const members = changed.get(room) ?? new Map(this.of(room).map((member) => [member.id, member]));
      changed.set(room, members);
      if (left) members.delete(id);
      else members.set(id, { index, id });
      if (this.#ours?.add(id) && left) this.#gone.push(id);
    }
    for (const [room, members] of changed) {
      const sorted = [...members.values()].sort((a, b) => a.index - b.index);
      if (sorted.length > 0) this.#rooms.set(room, sorted);
      else this.#rooms.delete(room);
    }
    for (const id of this.#gone.splice(0, this.#gone.length - MOST_GONE)) this.#ours?.delete(id);
  }

  /** @param {string} room */
  of(room) {
    return this.#rooms.get(room) ?? [];
  }

  get largestRoom() {
    return [...this.#rooms.values()].reduce((most, members) => Math.max(most, members.length), 0);
  }

  /** @param {ReturnType<RoomMembers['of']>} members */
  countSlow(members) {
    if (!this.#slowIn.has(members))
      this.#slowIn.set(members, members.filter(({ index }) => isSlow(index, this.#params)).length);
    return Number(this.#slowIn.get(members));
  }

  /** @param {import('../protocols/client.js').Client} client */
  isRight({ roster, room }) {
    const isOurs = (/** @type {string} */ id) => this.#ours?.has(id) !== false;
    if (!this.#params.impaired) return Boolean(roster?.isRight(room, this.of(room), (id) => !isOurs(id)));
    // A slow client may hear only much later that the server has dropped it, so a roster may have it or not.
    const fast = this.of(room).filter(({ index }) => !isSlow(index, this.#params));
    const slow = new Set(this.of(room).flatMap(({ index, id }) => (isSlow(index, this.#params) ? id : [])));
    return Boolean(roster?.isRight(room, fast, (id) => slow.has(id) || !isOurs(id)));
  }
}

/**
 * A list that always shows who is in a user's room, so that a scenario may keep it while clients come and go.
 * It has the user too, whom the latest roll call may not have listed.
 * @param {import('./virtual-user.js').VirtualUser} user
 * @returns {import('../public.js').User['members']}
 */
export function watchMembers(user) {
  /** @type {Record<'listed' | 'all', ReturnType<RoomMembers['of']>>} */
  let known = { listed: [], all: [] };
  const current = () => {
    const [index = user.index, id = '', room = ''] = user.member ?? [];
    const listed = user.shard.members.of(room);
    if (listed === known.listed) return known.all;
    const isListed = listed.some((member) => member.index === index);
    known = { listed, all: isListed ? listed : [...listed, { index, id }].sort((a, b) => a.index - b.index) };
    return known.all;
  };
  return new Proxy([], {
    get: (_, key) => Reflect.get(current(), key),
    has: (_, key) => key in current(),
  });
}
