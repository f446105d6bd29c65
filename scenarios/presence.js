export const description = 'change their status at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 0.2 };
export const needs = ['presence'];
export const timers = [{ name: 'presence', role: 'detail' }, 'delivery'];

/** A change that some never see is forgotten after this many more. */
const REMEMBERED = 200;
/** @type {Map<string, number>} how many of this process's clients are in each room */
const watchers = new Map();
/** @type {Map<string, { plannedAt: number, unseenBy: number }>} by sender and number */
const changes = new Map();

/** @param {import('../lib/public.js').User} user */
export default async function presence(user) {
  const { client, members } = user;
  watchers.set(client.room, (watchers.get(client.room) ?? 0) + 1);

  /** @type {Map<string, number>} the number of each peer's latest change */
  const seen = new Map();
  client.on('roomData', ({ msgData }) => {
    const updates = msgData?.roomData?.[client.room]?.clientListDelta?.updateClient;
    for (const id in updates) {
      const latest = Number(/^change (\d{1,7})$/.exec(updates[id]?.presence?.status)?.[1]);
      // A server may merge changes, and then the latest stands for those before it.
      for (let number = (seen.get(id) ?? 0) + 1; id !== client.id && number <= latest; number++) {
        seen.set(id, number);
        user.count('delivered');
        const change = changes.get(`${id} ${number}`);
        if (change) user.time('delivery', performance.now() - change.plannedAt);
        if (change && --change.unseenBy === 0) user.time('presence', performance.now() - change.plannedAt);
      }
    }
  });

  let sent = 0;
  await user.pace(async (plannedAt) => {
    changes.set(`${client.id} ${++sent}`, { plannedAt, unseenBy: Number(watchers.get(client.room)) - 1 });
    changes.delete(`${client.id} ${sent - REMEMBERED}`);
    user.count('expected', members.length - 1);
    await client.command('setPresence', { setPresence: { show: 'chat', status: `change ${sent}` } });
    user.time('ack', performance.now() - plannedAt);
  });
}
