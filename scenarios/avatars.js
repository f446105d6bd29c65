export const description = 'act as networked-aframe clients do, sending poses at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 15, join: 'after' };
export const needs = ['rooms', 'broadcast', 'direct'];
export const timers = ['delivery'];
export const mayBatch = true;

/** @typedef {import('../lib/public.js').User} User */

/**
 * @param {User} user
 * @param {boolean} isFirstSync
 */
function entity({ client, index, random }, isFirstSync) {
  const position = { x: 20 * random() - 10, y: 1.6, z: 20 * random() - 10 };
  const rotation = { x: 0, y: 360 * random(), z: 0 };
  return {
    networkId: `avatar-${index}`,
    owner: client.id,
    creator: client.id,
    lastOwnerTime: Date.now(),
    template: '#avatar-template',
    persistent: false,
    parent: null,
    isFirstSync,
    components: { 0: position, 1: rotation },
  };
}

/** Where clients come and go, an entity is missed only after this long, and only if both ends are still there. */
const SWAP_MS = 2000;
/** @type {WeakMap<User, Map<string, 'greeted' | 'expected' | 'heard'>>} how far the swap with each peer has got */
const swaps = new WeakMap();

/**
 * Logs in with no room, joins one, and swaps a whole entity with each occupant.
 * @param {User} user
 */
export async function login(user) {
  const { client } = user;
  const peers = new Map();
  swaps.set(user, peers);
  const greet = (/** @type {string} */ peer) => {
    if (peers.has(peer)) return;
    peers.set(peer, 'greeted');
    client.sendTo(peer, 'u', entity(user, true)).catch((error) => user.fail(error, peer));
  };
  client.onMessage('u', (_, from) => {
    greet(from);
    if (peers.get(from) === 'greeted') user.count('expected');
    if (peers.get(from) !== 'heard') user.count('delivered');
    peers.set(from, 'heard');
  });
  await client.login(null);
  (await client.join(user.room ?? 'default')).forEach(greet);
}

/**
 * Whichever half of a swap is lost, the newcomer goes without an entity. A stranger in the room owes it none.
 * @param {User} user
 */
async function expectEntities(user) {
  if (user.doOthersComeAndGo) await user.sleep(SWAP_MS);
  const peers = swaps.get(user);
  for (const { id } of user.signal.aborted ? [] : user.members) {
    if (peers?.get(id) !== 'greeted') continue;
    peers.set(id, 'expected');
    user.count('expected');
  }
}

/** @param {User} user */
export default async function move(user) {
  const { client } = user;
  expectEntities(user);
  client.onStamp('um', user.received);

  await user.pace(async (plannedAt) => {
    const stamp = user.stamp(plannedAt, user.members.length - 1, 'um');
    await client.broadcast('um', { stamp, d: [entity(user, false)] });
    if (client.hasAcks) user.time('ack', performance.now() - plannedAt);
  });
}
