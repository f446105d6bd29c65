/**
 * Encodes an event once for many sockets. Socket.IO's own broadcast is not used: its rooms would be a second
 * record of who may hear what, its adapter may reach other processes, and it replays to recovered sessions.
 */

/** @typedef {{ data: any, options?: object, callback?: Function, frame?: Buffer }} Write one Engine.IO message */
/** @typedef {{ packet: object, writes: Write[] }} Encoded */

const [EVENT, ACK, BINARY_EVENT] = [2, 3, 5];

/** @type {(value: any) => boolean} */
export const holdsBinary = (value) =>
  typeof value === 'object' &&
  value !== null &&
  (ArrayBuffer.isView(value) || value instanceof ArrayBuffer || Object.values(value).some(holdsBinary));

/**
 * Socket.IO 3 and 4 return the encoded parts, and 1 and 2 pass them to a callback.
 * @param {any} socket
 * @param {object} packet
 * @returns {any[]}
 */
function encodePacket(socket, packet) {
  let passed;
  const returned = socket.client.encoder.encode(packet, (/** @type {any[]} */ parts) => (passed = parts));
  return passed ?? returned;
}

/**
 * @param {any} socket any one of the receivers
 * @param {string} event
 * @param {object} message
 * @returns {Encoded}
 */
export function encode(socket, event, message) {
  // Socket.IO 1 and 2 leave it to the caller to notice binary data.
  const isBinary = !(socket.nsp.sockets instanceof Map) && holdsBinary(message);
  const packet = { type: isBinary ? BINARY_EVENT : EVENT, nsp: socket.nsp.name, data: [event, message] };
  const writes = encodePacket(socket, { ...packet }).map((data) => ({
    data,
    options: { compress: true },
    frame: typeof data === 'string' ? frameOf(data) : undefined,
  }));
  return { packet, writes };
}

/**
 * The WebSocket text frame of an Engine.IO message.
 * @param {string} text
 */
export function frameOf(text) {
  const length = 1 + Buffer.byteLength(text);
  const start = length < 126 ? 2 : length < 2 ** 16 ? 4 : 10;
  const frame = Buffer.allocUnsafe(start + length);
  frame[0] = 0x81;
  frame[1] = start === 2 ? length : start === 4 ? 126 : 127;
  if (start === 4) frame.writeUInt16BE(length, 2);
  if (start === 10) frame.writeBigUInt64BE(BigInt(length), 2);
  frame.write(`4${text}`, start);
  return frame;
}

/** @param {any} socket */
export function encodesAsJson(socket) {
  return encodePacket(socket, { type: ACK, id: 0, nsp: '/', data: [{}] })?.[0] === '30[{}]';
}
