export const defaults = { duration: '10s', 'message-rate': 2 };
export const timers = ['chat'];
export const counters = ['lines'];

/** @param {import('signalbench').User} user */
export async function login({ client, room }) {
  await client.request('enter', room ?? 'lobby');
}

/** @param {import('signalbench').User} user */
export default async function ({ client, room, index, pace, time, count }) {
  await pace(async (plannedAt) => {
    const text = `${index} says hello at ${plannedAt}`;
    client.socket.emit('say', { room: room ?? 'lobby', text });
    await client.waitForEvent('said', (heard) => heard === text);
    time('chat', performance.now() - plannedAt);
    count('lines');
  });
}
