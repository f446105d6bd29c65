export const description = 'change their status at --message-rate';
export const defaults = { duration: '10s', 'message-rate': 0.2 };
export const needs = ['presence'];
export const timers = [{ name: 'presence', role: 'detail' }, 'delivery'];

/** A change is forgotten after this many more. */
const REMEMBERED = 20_000;
/** A latecomer takes a peer's first change to stand for at most this many. */
const MOST_MERGED = 50;
/** @type {Map<string, number>} how many of this process's clients are in each room, without the slow ones */
const watchers = new Map();
/** @type {Map<string, { stamp: string, plannedAt: number, unseenBy: number }>} by sender and number */
const changes = new Map();

/** @param {import('../lib/public.js').User} user */
export default async function presence(user) {
  const { client } = user;
  const { room } = client;
  const watching = Number(!user.isImpaired);
  watchers.set(room, (watchers.get(room) ?? 0) + watching);
  user.signal.addEventListener('abort', () => watchers.set(room, Number(watchers.get(room)) - watching));
  const mayBeLatecomer = user.doOthersComeAndGo;

  /** @type {Map<string, number>} the number of each peer's latest change */
  const seen = new Map();
  client.on('roomData', ({ msgData }) => {
    const updates = msgData?.roomData?.[room]?.clientListDelta?.updateClient;
    for (const id in updates) {
      const [, count, stamp] = /^change (\d{1,7}) (.*)$/.exec(updates[id]?.presence?.status) ?? [];
      const latest = Number(count);
      const isKnown = seen.has(id);
      const before = seen.get(id) ?? (mayBeLatecomer ? Math.max(0, latest - MOST_MERGED) : 0);
      // A server may merge changes, and then the latest stands for those before it.
      for (let number = before + 1; id !== client.id && number <= latest; number++) {
        seen.set(id, number);
        const change = changes.get(`${id} ${number}`);
        if (change || number === latest) user.received(change?.stamp ?? stamp);
        else if (isKnown || !mayBeLatecomer) user.count('delivered');
        if (change && watching && --change.unseenBy === 0)
          user.time('presence', performance.now() - change.plannedAt, id);
      }
    }
  });

  let sent = 0;
  await user.pace(async (plannedAt) => {
    const stamp = user.stamp(plannedAt, user.members.length - 1);
    changes.set(`${client.id} ${++sent}`, {
      stamp,
      plannedAt,
      unseenBy: Number(watchers.get(room)) - watching,
    });
    if (changes.size > REMEMBERED) changes.delete(String(changes.keys().next().value));
    await client.command('setPresence', { setPresence: { show: 'chat', status: `change ${sent} ${stamp}` } });
    user.time('ack', performance.now() - plannedAt);
  });
}
