export const description = 'send --payload to their room at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 1, payload: '100B' };
export const timers = ['delivery'];

/** @param {import('../lib/public.js').User} user */
export default async function broadcast(user) {
  const { client, members } = user;
  client.on('broadcast', ({ msgData }) => user.received(msgData?.stamp));

  await user.pace(async (plannedAt) => {
    const stamp = user.stamp(plannedAt, members.length - 1);
    await client.send('broadcast', { stamp, text: user.payload() }, { targetRoom: client.room });
    user.time('ack', performance.now() - plannedAt);
  });
}
