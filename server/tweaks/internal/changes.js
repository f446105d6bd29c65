/** Changes to rosters: reading them out of a room update, and merging many into few updates. */

/**
 * @typedef {object} Change one client's entry in one room was set or removed
 * @property {string} roomName as the receivers know it
 * @property {string} id
 * @property {any} entry null when the client left
 */

/** @type {(value: any, keys: string[]) => boolean} */
const hasOnly = (value, keys) =>
  typeof value === 'object' && value !== null && Object.keys(value).every((key) => keys.includes(key));

/**
 * @param {any} message
 * @returns {Change[] | null} null unless it is a room update that says nothing more than its changes do
 */
export function changesIn(message) {
  if (message?.msgType !== 'roomData' || !hasOnly(message, ['msgType', 'msgData', 'easyrtcid', 'serverTime']))
    return null;
  if (!hasOnly(message.msgData, ['roomData'])) return null;
  const changes = [];
  for (const [roomName, room] of Object.entries(message.msgData.roomData ?? {})) {
    if (!hasOnly(room, ['roomName', 'roomStatus', 'clientListDelta']) || room.roomStatus !== 'update')
      return null;
    if (!hasOnly(room.clientListDelta, ['updateClient', 'removeClient'])) return null;
    const { updateClient, removeClient } = room.clientListDelta;
    for (const [id, entry] of Object.entries(updateClient ?? {})) changes.push({ roomName, id, entry });
    for (const [id, entry] of Object.entries(removeClient ?? {})) {
      if (!hasOnly(entry, ['easyrtcid'])) return null;
      changes.push({ roomName, id, entry: null });
    }
  }
  return changes.length > 0 ? changes : null;
}

/**
 * Whether one update can say both things about a client, so that a browser ends up as it would after two.
 * @param {Change} earlier
 * @param {Change} later
 */
function canMerge({ roomName, entry: before }, later) {
  const { entry } = later;
  // A browser hangs up on a peer that is in none of its rooms for a moment, so a move keeps its order.
  if (roomName !== later.roomName) return !before === !entry;
  if (!entry) return true;
  // It keeps the first name that it hears, and the last fields that it was sent.
  return (
    Boolean(before) && before.username === entry.username && Object.keys(before).every((key) => key in entry)
  );
}

/**
 * @param {Change[]} changes oldest first
 * @returns {object[]} the `roomData` of each update to send
 */
export function merge(changes) {
  /** @type {Map<string, Change[]>[]} for each update, the latest change in each room, by client */
  const updates = [new Map()];
  for (const change of changes) {
    const earlier = updates[updates.length - 1].get(change.id) ?? [];
    const fits = earlier.every((each) => canMerge(each, change));
    if (!fits) updates.push(new Map());
    const others = fits ? earlier.filter(({ roomName }) => roomName !== change.roomName) : [];
    updates[updates.length - 1].set(change.id, [...others, change]);
  }
  return updates.map((byClient) => roomDataOf([...byClient.values()].flat()));
}

/** @param {Change[]} changes at most one for each client and room */
export function roomDataOf(changes) {
  /** @type {Map<string, { roomName: string, roomStatus: string, clientListDelta: Record<string, any> }>} */
  const rooms = new Map();
  for (const { roomName, id, entry } of changes) {
    const room = rooms.get(roomName) ?? {
      roomName,
      roomStatus: 'update',
      clientListDelta: /** @type {any} */ ({}),
    };
    rooms.set(roomName, room);
    (room.clientListDelta[entry ? 'updateClient' : 'removeClient'] ??= {})[id] = entry ?? { easyrtcid: id };
  }
  return Object.fromEntries(rooms);
}
