/** The HTTP exchange that opens a WebSocket. */
import { createHash, randomBytes } from 'node:crypto';
import { Failure } from '../base/errors.js';
import { cookiesIn } from './cookies.js';
import { httpFailure } from './wire.js';

const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const MAX_RESPONSE_HEAD_BYTES = 64 * 1024;

/** @param {string} what */
const notWebSocket = (what) =>
  new Failure('connect', 'MALFORMED', `the answer to the WebSocket request ${what}`);

/**
 * @param {string} target the path and query
 * @param {Record<string, string>} headers
 * @param {import('./wire.js').Wire} [wire] keeps the cookies that the answer sets
 */
export function beginUpgrade(target, headers, wire) {
  const key = randomBytes(16).toString('base64');
  const all = {
    ...headers,
    connection: 'Upgrade',
    upgrade: 'websocket',
    'sec-websocket-version': '13',
    'sec-websocket-key': key,
  };
  const lines = Object.entries(all).flatMap(([name, value]) => (value ? `${name}: ${value}\r\n` : []));
  let received = '';
  return {
    request: `GET ${target} HTTP/1.1\r\n${lines.join('')}\r\n`,

    /**
     * @param {Buffer} buffer
     * @param {number} length
     * @returns {Buffer | null} the bytes that follow the server's consent, or null until it is complete
     * @throws {Failure} when the server declines
     */
    read(buffer, length) {
      received += buffer.toString('latin1', 0, length);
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
      if (status !== 101) throw httpFailure(status, header('location'));
      const accept = createHash('sha1')
        .update(key + ACCEPT_SUFFIX)
        .digest('base64');
      if (header('sec-websocket-accept') !== accept) throw notWebSocket('has the wrong key');
      return Buffer.from(received.slice(end + 4), 'latin1');
    },
  };
}
