import http from 'node:http';
import https from 'node:https';
import { Wire, createRoute } from './wire.js';

/** @typedef {{ method?: string, timeoutMs?: number, maxCharacters?: number }} Limits */

const REDIRECTS = [301, 302, 303, 307, 308];
const MOST_REDIRECTS = 5;

/**
 * Follows redirects within the host that the user named. A token goes along only within its origin.
 * @param {string | URL} url
 * @param {import('../plan/endpoint.js').Endpoint} endpoint its certificate and proxy are used for the server's host alone
 * @param {Record<string, string>} [headers]
 * @param {Limits} [limits]
 * @returns {Promise<{ status: number, body: string }>}
 */
export async function httpGet(url, endpoint, headers = {}, limits = {}) {
  const first = new URL(url);
  const { authorization: _, ...harmless } = headers;
  for (let at = first, followed = 0; followed <= MOST_REDIRECTS; followed++) {
    const { location, ...answer } = await ask(
      at,
      endpoint,
      at.origin === first.origin ? headers : harmless,
      limits,
    );
    if (!location || !REDIRECTS.includes(answer.status)) return answer;
    at = new URL(location, at);
    if (at.hostname !== first.hostname)
      throw new Error(`it redirects to another host; give ${at.origin}${at.pathname} if that is meant`);
  }
  throw new Error(`it redirects more than ${MOST_REDIRECTS} times`);
}

/**
 * @param {URL} url
 * @param {import('../plan/endpoint.js').Endpoint} endpoint
 * @param {Record<string, string>} headers
 * @param {Limits} limits
 */
async function ask(url, endpoint, headers, limits) {
  const { method = 'GET', timeoutMs = 5000, maxCharacters = 32e6 } = limits;
  const signal = AbortSignal.timeout(timeoutMs);
  const { origin, hostname, protocol } = url;
  const isServer = endpoint.origin !== null && new URL(endpoint.origin).hostname === hostname;
  const wire = new Wire(createRoute({ ...endpoint, origin, ...(!isServer && { cert: null, proxy: null }) }));
  const defaultPort = protocol === 'https:' ? 443 : 80;
  const options = { method, headers, signal, defaultPort, createConnection: () => wire.dial() };
  /** @type {http.IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    (protocol === 'https:' ? https : http)
      .get(url, options, resolve)
      .on('error', (error) => reject(wire.problem ?? error));
  });
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    body += chunk;
    if (body.length > maxCharacters) throw new Error(`its answer is longer than ${maxCharacters / 1e6} MB`);
  }
  return { status: response.statusCode ?? 0, body, location: response.headers.location };
}
