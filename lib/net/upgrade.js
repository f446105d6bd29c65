/** The HTTP exchange that opens a WebSocket. */
import { createHash, randomBytes } from 'node:crypto';
import { Failure } from '../base/errors.js';
import { VERSION } from '../base/product.js';
import { ACCEPT_ENCODING, decodeBody } from './content-encoding.js';
import { cookiesIn } from './cookies.js';
import { OFFER } from './deflate.js';
import { ResponseReader } from './fast-http.js';
import { SUBPROTOCOL_HEADER, refuseSubprotocol } from './subprotocols.js';
import { httpFailure } from './wire.js';

const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const MAX_RESPONSE_HEAD_BYTES = 64 * 1024;
/** Such as 103 Early Hints, which the real answer follows. */
const INTERIM_ANSWERS = /^(HTTP\/1\.\d 1(?!01)\d\d.*\r\n(.+\r\n)*\r\n)+/;

/** @param {string} what */
const notWebSocket = (what) =>
  new Failure('connect', 'MALFORMED', `the answer to the WebSocket request ${what}`);

/**
 * The headers of every request. Like a browser's, they name the page's origin.
 * @param {URL} url
 * @param {Record<string, string>} given
 */
export function requestHeaders(url, given) {
  return { origin: url.origin, 'user-agent': `signalbench/${VERSION}`, ...given };
}

/**
 * @param {string} target the path and query
 * @param {Record<string, string>} headers
 */
export function requestHead(target, headers) {
  const lines = Object.entries(headers).flatMap(([name, value]) => (value ? `${name}: ${value}\r\n` : []));
  return `GET ${target} HTTP/1.1\r\n${lines.join('')}\r\n`;
}

/** @param {Record<string, string>} headers */
export const upgradeHeaders = (headers) => ({
  'accept-encoding': ACCEPT_ENCODING,
  ...headers,
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': randomBytes(16).toString('base64'),
  'sec-websocket-extensions': OFFER,
});

/**
 * Reads on for the body of a refusal, and leaves as much of it as has come in the wire's `problem`.
 * @param {import('./wire.js').Wire} wire
 * @param {number} status
 * @param {Failure} refusal
 * @returns {(bytes: Buffer) => null} takes the answer from its first byte, and throws at its end
 */
function readRefusal(wire, status, refusal) {
  const reader = new ResponseReader();
  wire.note(refusal);
  return (bytes) => {
    const whole = reader.read(bytes);
    const body = whole ?? reader.finish();
    if (body) wire.quoteRefusal(status, decodeBody(body, reader.header('content-encoding')));
    if (whole) throw wire.problem;
    return null;
  };
}

/**
 * @param {string} target the path and query
 * @param {Record<string, string>} headers
 * @param {import('./wire.js').Wire} [wire] keeps the cookies that the answer sets, and what it agrees to
 */
export function beginUpgrade(target, headers, wire) {
  const all = upgradeHeaders(headers);
  const key = all['sec-websocket-key'];
  let received = '';
  /** @type {((bytes: Buffer) => null) | undefined} */
  let readRest;
  return {
    request: requestHead(target, all),

    /**
     * @param {Buffer} buffer
     * @param {number} length
     * @returns {Buffer | null} the bytes that follow the server's consent, or null until it is complete
     * @throws {Failure} when the server declines
     */
    read(buffer, length) {
      if (readRest) return readRest(buffer.subarray(0, length));
      received = (received + buffer.toString('latin1', 0, length)).replace(INTERIM_ANSWERS, '');
      if (!'HTTP/1.'.startsWith(received.slice(0, 7))) throw notWebSocket('is not HTTP');
      const end = received.indexOf('\r\n\r\n');
      if (end < 0) {
        if (received.length > MAX_RESPONSE_HEAD_BYTES) throw notWebSocket('has no end');
        return null;
      }
      const head = received.slice(0, end);
      const header = (/** @type {string} */ name) =>
        new RegExp(`^${name}:(.*)$`, 'im').exec(head)?.[1].trim();
      const status = Number(/^\S+ (\d{3})/.exec(head)?.[1]);
      if (!status) throw notWebSocket('has no status');
      wire?.keepCookies(cookiesIn(head), target);
      if (status !== 101) {
        const refusal = httpFailure(status, header('location'));
        if (!wire || status < 400) throw refusal;
        return (readRest = readRefusal(wire, status, refusal))(Buffer.from(received, 'latin1'));
      }
      const accept = createHash('sha1')
        .update(key + ACCEPT_SUFFIX)
        .digest('base64');
      if (header('sec-websocket-accept') !== accept) throw notWebSocket('has the wrong key');
      const subprotocol = header(SUBPROTOCOL_HEADER) ?? '';
      const refusal = refuseSubprotocol(headers[SUBPROTOCOL_HEADER], subprotocol);
      if (refusal) throw refusal;
      if (wire) Object.assign(wire, { subprotocol, compression: header('sec-websocket-extensions') || null });
      return Buffer.from(received.slice(end + 4), 'latin1');
    },
  };
}
