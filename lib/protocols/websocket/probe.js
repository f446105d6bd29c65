/** Finds the path of a plain WebSocket server, and whether one client can get in, before any load. */
import { toFailure } from '../../base/errors.js';
import { createTraffic } from '../../net/traffic.js';

const PROBE_TIMEOUT_MS = 5000;
const WRONG_PATH = /^(HTTP_(200|30\d|400|404)|CLOSED|ECONNRESET)$/;
/** A redirect to a login page is a refusal too. */
const REFUSED = /^HTTP_(30[23]|40[13])$/;

/**
 * @param {import('../client.js').ClientConfig} shared
 * @param {import('../protocol.js').ProbeSpec & {
 *   Client: typeof import('../client.js').Client,
 *   login: ((client: import('../client.js').Client) => Promise<unknown>) | null,
 *   ending: string | null,
 * }} spec `ending` is what the protocol adds to the path that the user gives, or null if each client adds its own
 * @returns {Promise<{ dialect: { path: string, transport: string }, notices: string[] }>}
 */
export async function probeWebSocket(shared, spec) {
  const { endpoint, isAnonymous, login, Client, ending } = spec;
  const given = (endpoint.path ?? endpoint.urlPath ?? '').replace(/\/$/, '');
  // The user's path may have the ending already, and a proxy may insist on the last slash.
  const paths = new Set(
    ending === null ? [given] : [given + ending || '/', ...(given ? [given, `${given}/`] : [])],
  );
  const timeoutMs = Math.min(shared.timeoutMs, PROBE_TIMEOUT_MS);
  let firstFailure;
  for (const path of paths) {
    const dialect = { path, transport: 'websocket' };
    // The last try may have spent a one-time ticket.
    const identity = (firstFailure && (await spec.renewIdentity?.())) || spec.identity;
    const client = new Client({ ...shared, dialect, timeoutMs, traffic: createTraffic() }, identity);
    client.plannedRoom = spec.room ?? null;
    const goOn = async (/** @type {string[]} */ ...notices) => ({
      dialect: { ...dialect, ...(await client.learnManners()) },
      notices,
    });
    try {
      await client.connect();
      if (!isAnonymous) await login?.(client);
      return await goOn();
    } catch (error) {
      const failure = toFailure('connect', error);
      const { stage, code, message } = failure;
      // The clients' own headers may well get in, and trying one would spend it.
      if (isAnonymous && REFUSED.test(code)) return await goOn();
      // A slow login is a result to measure, not a reason to stop.
      if (stage !== 'connect' && code === 'TIMEOUT')
        return await goOn(`The probe's login got ${message}; going on.`);
      if (stage !== 'connect' || !WRONG_PATH.test(code)) throw failure;
      firstFailure ??= failure;
    } finally {
      client.close();
    }
  }
  throw firstFailure;
}
