const TOKEN = Buffer.from('[{"msgType":"token","msgData":{"roomData":{');
const LIST = Buffer.from('"clientList":{');
/** The packet type, a namespace and an ack id come first. */
const LONGEST_PREFIX = 200;
const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\{}');

/**
 * Takes the first room's roster out of a login's reply and counts it, which is much cheaper than decoding it.
 * @param {Buffer} packet
 * @returns {{ text: string, occupants: number } | null} null for any other packet
 */
export function cutRoster(packet) {
  const bodyAt = packet.subarray(0, LONGEST_PREFIX).indexOf('[');
  if (bodyAt < 0 || !TOKEN.equals(packet.subarray(bodyAt, bodyAt + TOKEN.length))) return null;
  const listAt = packet.indexOf(LIST, bodyAt);
  if (listAt < 0) return null;
  let occupants = 0;
  for (let at = listAt + LIST.length, depth = 0; at < packet.length; at++) {
    const byte = packet[at];
    if (byte === QUOTE) {
      for (at++; at < packet.length && packet[at] !== QUOTE; at++) if (packet[at] === BACKSLASH) at++;
    } else if (byte === OPEN) {
      if (depth++ === 0) occupants++;
    } else if (byte === CLOSE && depth-- === 0) {
      return {
        text: packet.toString('utf8', 0, listAt + LIST.length) + packet.toString('utf8', at),
        occupants,
      };
    }
  }
  return null;
}
