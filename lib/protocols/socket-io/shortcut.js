/** Which Socket.IO packets may go around socket.io-client, told from their first bytes. */

/**
 * @typedef {object} Shortcut a protocol's way around decoding
 * @property {(buffer: Buffer, at: number, end: number) => boolean} isPush `at` is where the packet's JSON starts
 * @property {(buffer: Buffer, at: number, end: number, packetBytes: number, isDeferred: boolean) => void} take
 *   counts and handles such a push. When packets before it are still on
 *   their way up, it must be handed on a tick later
 * @property {(event: unknown[], packetBytes: number, isDeferred: boolean) => void} [takeWithBytes] handles a push
 *   that had attachments, once the last has come. Without it, such a push goes up as usual
 * @property {Buffer} [ack] the JSON of every acknowledgement. Without it, a push that asks for one goes up as usual
 * @property {(packet: Buffer) => string} textOf any other packet, with what nobody reads left out
 */
/** @typedef {import('./client.js').SocketIoClient} Client */

const [DIGIT_0, DIGIT_2, DIGIT_3, DIGIT_4, DIGIT_5, DIGIT_9, DASH, BRACKET] = Buffer.from('023459-[');
const LONGEST_ACK_ID = 20;

/**
 * Reads `4<type><namespace,><ack id>`, the start of a packet.
 * @param {Client} client
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @param {number} type its digit: 2 for an event, and 3 for an ack
 * @returns {number} where its JSON starts, or 0 for any other packet
 */
function skipHead({ isSocketShared, namespaceBytes }, buffer, start, end, type) {
  if (isSocketShared || buffer[start] !== DIGIT_4 || buffer[start + 1] !== type) return 0;
  let at = start + 2;
  for (let index = 0; index < namespaceBytes.length; index++)
    if (buffer[at++] !== namespaceBytes[index]) return 0;
  const last = Math.min(end, at + LONGEST_ACK_ID);
  while (at < last && buffer[at] >= DIGIT_0 && buffer[at] <= DIGIT_9) at++;
  return at;
}

/**
 * @param {Client} client
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @returns {number} where the JSON of a push starts, or 0 for any other packet
 */
export function findPush(client, buffer, start, end) {
  const at = skipHead(client, buffer, start, end, DIGIT_2);
  if (at === 0) return 0;
  // An event with no ack may carry the offset to recover from, even in the same read as the handshake.
  const hasAck = at > start + 2 + client.namespaceBytes.length;
  if (hasAck ? !client.shortcut?.ack : client.connectedAt === null || client.isRecoverable) return 0;
  return client.shortcut?.isPush(buffer, at, end) ? at : 0;
}

/** @type {typeof findPush} the same for an ack */
export const findReply = (client, buffer, start, end) => skipHead(client, buffer, start, end, DIGIT_3);

/**
 * Reads `45<count>-<namespace,>`, the start of an event that has up to nine attachments and asks for no ack.
 * @param {Client} client
 * @param {Buffer} buffer
 * @param {number} start
 * @param {number} end
 * @returns {{ at: number, count: number } | null}
 */
export function findPushWithBytes(client, buffer, start, end) {
  if (buffer[start] !== DIGIT_4 || buffer[start + 1] !== DIGIT_5 || buffer[start + 3] !== DASH) return null;
  const { shortcut, namespaceBytes, isSocketShared, connectedAt, isRecoverable } = client;
  if (!shortcut?.takeWithBytes || isSocketShared || connectedAt === null || isRecoverable) return null;
  const [at, count] = [start + 4 + namespaceBytes.length, buffer[start + 2] - DIGIT_0];
  const isPush = at < end && buffer[at] === BRACKET && namespaceBytes.compare(buffer, start + 4, at) === 0;
  return isPush && count >= 1 && count <= 9 ? { at, count } : null;
}
