/** How one user's exchanges with each of its peers went. */

export class PeerOutcomes {
  /** @type {Map<string, { reached: number, missed: number }>} */
  byPeer = new Map();

  /**
   * @param {string} peer
   * @param {'reached' | 'missed'} outcome
   */
  note(peer, outcome) {
    const counts = this.byPeer.get(peer) ?? { reached: 0, missed: 0 };
    counts[outcome]++;
    this.byPeer.set(peer, counts);
  }
}

/**
 * @param {PeerOutcomes[]} all
 * @returns {import('../record/schema.js').Entry<'drain'>['peers']} the pairs of each kind, and their exchanges
 */
export function sumOutcomes(all) {
  const sum = { always: 0, never: 0, mixed: 0, reached: 0, missed: 0 };
  for (const { reached, missed } of all.flatMap(({ byPeer }) => [...byPeer.values()])) {
    sum[missed === 0 ? 'always' : reached === 0 ? 'never' : 'mixed']++;
    sum.reached += reached;
    sum.missed += missed;
  }
  return sum.reached + sum.missed > 0 ? sum : undefined;
}

/**
 * A client's group is itself and those whom it heard. In a split room, two groups are the same or share nobody.
 * @param {{ index: number, senders: number[] }[]} hearers
 */
export function doGroupsOverlap(hearers) {
  const heard = new Set();
  for (const { senders } of hearers) for (const sender of senders) heard.add(sender);
  /** @type {Map<number, Set<number>>} */
  const groupOf = new Map();
  return hearers.some(({ index, senders }) => {
    const members = heard.has(index) ? [index, ...senders] : senders;
    const group = groupOf.get(members[0]);
    if (group) return group.size !== members.length || members.some((member) => !group.has(member));
    if (members.some((member) => groupOf.has(member))) return true;
    const fresh = new Set(members);
    for (const member of members) groupOf.set(member, fresh);
    return false;
  });
}
