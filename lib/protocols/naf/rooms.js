/**
 * When a room is full, networked-aframe's server puts the newcomer in ROOM--2, ROOM--3 and so on, and does not say
 * so. A newcomer who meets someone known is in that one's room. One who does not asks the server.
 */

/** @typedef {import('../../public.js').Connection} Connection */

/** Other generators may have filled rooms that this one has not seen. */
const MOST_UNSEEN_ROOMS = 64;
const QUESTION = 'signalbench-room';

/** @type {Map<string, { ids: Set<string>, number: Promise<number> }[]>} the parts of each room, as last seen */
const parts = new Map();
/** @type {Map<string, number>} */
const highest = new Map();

/** @type {(asked: string, number: number) => string} */
const nameOf = (asked, number) => (number === 1 ? asked : `${asked}--${number}`);

/**
 * @param {Connection} connection
 * @param {string} asked
 * @param {string[]} ids everyone in the room that this client has come into
 */
export async function findRoom(connection, asked, ids) {
  const known = parts.get(asked) ?? [];
  const met = known.findLast((part) => ids.some((id) => part.ids.has(id)));
  // The one who is asking for the others may lose its connection.
  const number = met ? met.number.catch(() => ask(connection, asked)) : ask(connection, asked);
  const kept = known.filter((part) => part !== met).slice(-(highest.get(asked) ?? 0) - MOST_UNSEEN_ROOMS);
  parts.set(asked, [...kept, { ids: new Set(ids), number }]);
  if ((await number) > 1) {
    connection.note(
      'The server split a full room without telling its clients: networked-aframe holds 50 in a room unless maxOccupantsInRoom is changed, and puts the rest in ROOM--2, ROOM--3 and so on. Clients in different parts do not hear each other, so deliveries and rosters are counted within each part.',
    );
  }
  return nameOf(asked, await number);
}

/**
 * A message to a room comes back to the sender only if it is in that room. One to the sender itself follows it, and
 * shows that no more is to come.
 * @param {Connection} connection
 * @param {string} asked
 */
async function ask(connection, asked) {
  const from = connection.id;
  const next = (highest.get(asked) ?? 0) + 1;
  for (const number of new Set([
    next,
    ...Array.from({ length: next + MOST_UNSEEN_ROOMS }, (_, at) => at + 1),
  ])) {
    for (const to of [nameOf(asked, number), from]) connection.send('send', { from, to, type: QUESTION });
    const { to } = await connection.waitFor((message) => message?.type === QUESTION && message.from === from);
    if (to === from) continue;
    highest.set(asked, Math.max(number, highest.get(asked) ?? 0));
    return number;
  }
  return 1;
}
