export const description = 'act as networked-aframe clients do, sending poses at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 15, join: 'after' };
export const needs = ['rooms', 'broadcast', 'direct'];
export const timers = ['delivery'];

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

/**
 * Logs in with no room, joins one, and swaps a whole entity with each occupant.
 * @param {User} user
 */
export async function login(user) {
  const { client } = user;
  const greeted = new Set();
  const greet = (/** @type {string} */ peer) => {
    if (greeted.has(peer)) return;
    greeted.add(peer);
    client.sendTo(peer, 'u', entity(user, true)).catch((error) => user.fail(error, peer));
  };
  client.onMessage('u', (_, from) => greet(from));
  await client.login(null);
  (await client.join(user.room ?? 'default')).forEach(greet);
}

/** @param {User} user */
export default async function move(user) {
  const { client } = user;
  client.onStamp('um', user.received);

  await user.pace(async (plannedAt) => {
    const stamp = user.stamp(plannedAt, user.members.length - 1);
    await client.broadcast('um', { stamp, d: [entity(user, false)] });
    if (client.hasAcks) user.time('ack', performance.now() - plannedAt);
  });
}
