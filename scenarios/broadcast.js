export const description = 'send --payload to their room at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 1, payload: '100B' };
export const needs = ['broadcast'];
export const timers = ['delivery'];
export const mayBatch = true;

/** @param {import('../lib/public.js').User} user */
export default async function broadcast(user) {
  const { client } = user;
  client.onStamp('broadcast', user.received);

  await user.pace(async (plannedAt) => {
    const stamp = user.stamp(plannedAt, user.members.length - 1, 'broadcast');
    await client.broadcast('broadcast', { stamp, text: user.payload() });
    if (client.hasAcks) user.time('ack', performance.now() - plannedAt);
  });
}
