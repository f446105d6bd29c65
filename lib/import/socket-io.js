/** Reads a Socket.IO session of any generation, which starts in polling requests and goes on in frames. */
import msgpack from 'socket.io-msgpack-parser';
import { bufferOf, isBytes } from '../net/bytes.js';
import { parseJson } from './leaves.js';

/** @typedef {import('./har.js').Frame} Frame */
/** @typedef {import('./har.js').Request} Request */
/** @typedef {{ isSent: boolean, at: number, bytes: number, type: number, nsp: string, id?: number, data: any }} Packet */

const [CONNECT, EVENTS, ACKS] = [0, [2, 5], [3, 6]];
const PACKET = /^4(\d)(?:(\d+)-)?(?:(\/[^,]*),?)?(\d+)?/;
const ENGINE_QUERY = ['EIO', 'transport', 'sid', 't', 'b64', 'j'];

/** @param {Request} request */
export const isEngineIo = ({ url }) => url.searchParams.has('EIO');

/**
 * @param {Request[]} requests all of one browser's
 * @returns {import('./visit.js').Connection[]} one for each namespace of each session
 */
export function readSessions(requests) {
  /** @type {Map<string, { opening: Request, frames: Frame[], lacksFrames: boolean }>} */
  const sessions = new Map();
  for (const request of requests.filter(isEngineIo)) {
    const frames = request.isSocket ? request.frames : framesOfPoll(request);
    const opened = frames.find(({ data }) => typeof data === 'string' && data.startsWith('0{'));
    const sid = request.url.searchParams.get('sid') ?? parseJson(String(opened?.data).slice(1))?.sid;
    if (opened) sessions.set(sid, { opening: request, frames: [], lacksFrames: false });
    const session = sessions.get(sid);
    if (!session) continue;
    for (const frame of frames) session.frames.push(frame);
    // The server ends the last poll with a 6 when the client moves to a WebSocket.
    if (request.isSocket ? frames.length === 0 : frames.some(({ data }) => data === '6'))
      session.lacksFrames = true;
  }
  return [...sessions].flatMap(([sid, { opening, frames, lacksFrames }]) => {
    const hasSocket = opening.isSocket || frames.some(({ data }) => data === '2probe');
    if (lacksFrames && !hasSocket) return [];
    const isOld = opening.url.searchParams.get('EIO') !== '4';
    const { packets, parser } = decode(
      frames.sort((a, b) => a.at - b.at),
      isOld,
    );
    const transport = opening.isSocket ? 'websocket' : hasSocket ? 'upgrade' : 'polling';
    return [...new Set(packets.map(({ nsp }) => nsp))].map((namespace) => {
      const own = packets.filter(({ nsp }) => nsp === namespace);
      const [asked, granted] = [true, false].map(
        (isSent) => own.find((each) => each.type === CONNECT && each.isSent === isSent)?.data,
      );
      return {
        opening,
        query: [...opening.url.searchParams].filter(([name]) => !ENGINE_QUERY.includes(name)),
        messages: toMessages(own),
        socketIo: {
          id: String(granted?.sid ?? (namespace === '/' ? sid : `${namespace}#${sid}`)),
          auth: asked ?? {},
          flags: { path: opening.url.pathname, namespace, transport, parser },
        },
      };
    });
  });
}

/**
 * @param {Request} request
 * @returns {Frame[]} as they would have been on a WebSocket
 */
function framesOfPoll({ method, body, content, url, at, doneAt, status }) {
  if (status >= 400) return [];
  const isSent = method === 'POST';
  const payload = isSent ? Buffer.from(body) : content();
  const parts = url.searchParams.get('EIO') === '4' ? String(payload).split('\x1e') : splitOld(payload);
  return parts.map((part) => ({
    isSent,
    at: isSent ? at : doneAt,
    data: typeof part === 'string' && part[0] === 'b' ? Buffer.from(part.slice(1), 'base64') : part,
  }));
}

/**
 * Generations 1 and 2 put a length before each packet, as text or as bytes.
 * @param {Buffer} payload
 */
function splitOld(payload) {
  /** @type {(string | Buffer)[]} */
  const parts = [];
  for (let at = 0, end; payload[at] < 2 && (end = payload.indexOf(0xff, at)) > 0;) {
    const part = payload.subarray(end + 1, end + 1 + Number(payload.subarray(at + 1, end).join('')));
    parts.push(payload[at] === 0 ? String(part) : part);
    at = end + 1 + part.length;
  }
  const text = String(payload);
  const length = /(\d+):/y;
  for (let match; (match = length.exec(text));) {
    const part = text.slice(length.lastIndex, (length.lastIndex += Number(match[1])));
    parts.push(
      part.startsWith('b4') ? Buffer.concat([Buffer.of(4), Buffer.from(part.slice(2), 'base64')]) : part,
    );
  }
  return parts;
}

/**
 * @param {Frame[]} frames
 * @param {boolean} isOld then a binary frame starts with its type
 */
function decode(frames, isOld) {
  /** @type {Packet[]} */
  const packets = [];
  /** @type {Map<boolean, { packet: Packet, count: number, attachments: Buffer[] }>} by direction */
  const waiting = new Map();
  const isMsgpack = !frames.some(({ data }) => typeof data === 'string' && data[0] === '4');
  for (const { isSent, at, data } of frames) {
    const bytes = Buffer.byteLength(data);
    if (typeof data === 'string') {
      const [head, type, count, nsp = '/', id] = PACKET.exec(data) ?? [];
      if (!head) continue;
      const body = parseJson(data.slice(head.length));
      const packet = {
        isSent,
        at,
        bytes,
        type: Number(type),
        nsp: nsp.split('?')[0],
        id: id ? Number(id) : undefined,
        data: body,
      };
      packets.push(packet);
      if (count) waiting.set(isSent, { packet, count: Number(count), attachments: [] });
      continue;
    }
    const content = isOld ? data.subarray(1) : data;
    const parent = waiting.get(isSent);
    if (isMsgpack) packets.push(...unpack(content).map((packet) => ({ ...packet, isSent, at, bytes })));
    if (!parent) continue;
    parent.packet.bytes += bytes;
    if (parent.attachments.push(content) === parent.count)
      parent.packet.data = attach(parent.packet.data, parent.attachments);
  }
  return { packets, parser: isMsgpack ? 'msgpack' : undefined };
}

/** @param {Buffer} bytes */
function unpack(bytes) {
  /** @type {Packet[]} */
  const packets = [];
  const decoder = /** @type {any} */ (new msgpack.Decoder());
  decoder.on('decoded', (/** @type {Packet} */ packet) =>
    packets.push({ ...packet, data: attach(packet.data, []) }),
  );
  try {
    decoder.add(bytes);
  } catch {
    // It is of some other parser, and the visit is refused for its lack of messages.
  }
  return packets;
}

/** @type {(value: any, attachments: Buffer[]) => any} puts each attachment in the place that was kept for it */
function attach(value, attachments) {
  if (typeof value !== 'object' || value === null) return value;
  if (isBytes(value)) return bufferOf(value);
  if (value._placeholder === true) return attachments[value.num];
  if (Array.isArray(value)) return value.map((each) => attach(each, attachments));
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, attach(each, attachments)]));
}

/** @param {Packet[]} packets */
function toMessages(packets) {
  /** @type {import('./visit.js').Said[]} */
  const messages = [];
  /** @type {Map<string, import('./visit.js').Said>} */
  const asking = new Map();
  for (const { isSent, at, bytes, type, id, data } of packets) {
    if (!Array.isArray(data)) continue;
    const question = ACKS.includes(type) && asking.get(`${!isSent} ${id}`);
    if (EVENTS.includes(type)) {
      const message = { isSent, at, bytes, event: String(data[0]), args: data.slice(1) };
      messages.push(message);
      asking.set(`${isSent} ${id}`, message);
    } else if (question) {
      question.answer = { isSent, at, bytes, event: question.event, args: data };
    }
  }
  return messages;
}
