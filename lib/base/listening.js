/** What the listeners of `serve`, `monitor` and `--live` share: the address, and the token that guards it. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { isLoopback, listeningUrl } from './addresses.js';
import { UsageError } from './errors.js';

/**
 * @param {string} what the subject of the message
 * @param {string} host
 * @param {string | null} token
 */
export function refuseUnguarded(what, host, token) {
  if (token || isLoopback(host)) return;
  throw new UsageError(
    `${what} on ${host} need a token; give --metrics-token, or set SIGNALBENCH_METRICS_TOKEN`,
  );
}

/**
 * @param {import('node:http').Server} server
 * @param {string} host
 * @param {number} port
 */
export async function listen(server, host, port) {
  await once(server.listen(port, host), 'listening');
  return listeningUrl(host, /** @type {import('node:net').AddressInfo} */ (server.address()).port);
}

/**
 * Compares in constant time.
 * @param {string | undefined} authorization the request's header
 * @param {string} token
 */
export function bearsToken(authorization, token) {
  const digest = (/** @type {string} */ text) => createHash('sha256').update(text).digest();
  return timingSafeEqual(digest(authorization ?? ''), digest(`Bearer ${token}`));
}
