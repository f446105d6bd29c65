/** Asks whether a server is there, with a request that it has to turn down, so that it gains no client by it. */
import { requestHead } from './upgrade.js';
import { Wire } from './wire.js';

/** What comes of a request when no server is behind the address. Any other refusal is an answer. */
export const NO_ANSWER = /^(CLOSED|ECONN\w+|EPIPE|E\w+UNREACH|TIMEOUT|HTTP_50[234]|PROXY_NO_SERVER)$/;
const LINGER_MS = 1000;

/**
 * Takes the way that a client took, so that a sticky balancer leads to the same process.
 * @param {Wire} taken
 * @param {string} target the path and query
 * @param {Record<string, string>} headers
 * @param {number} timeoutMs
 * @returns {Promise<string>} what came of it, as a Failure's code, such as `HTTP_400` or `TIMEOUT`
 */
export function knock(taken, target, headers, timeoutMs) {
  const wire = new Wire(taken.route, taken.localAddress);
  const cookie = taken.cookieHeader(headers.cookie, target);
  const socket = wire.dial();
  socket.write(requestHead(target, { host: wire.route.url.host, ...headers, cookie }), 'latin1');
  return new Promise((resolve) => {
    const timer = setTimeout(() => end('TIMEOUT'), timeoutMs);
    const end = (/** @type {string} */ code) => {
      resolve(code);
      clearTimeout(timer);
      // The rest of the answer is read, or the server would see a reset.
      socket.end();
      setTimeout(() => wire.cut(), LINGER_MS).unref();
    };
    socket.once('data', (bytes) => end(`HTTP_${bytes.toString('latin1', 9, 12)}`));
    socket.once('close', () => end(wire.problem?.code ?? 'CLOSED'));
  });
}
