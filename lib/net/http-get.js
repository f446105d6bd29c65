import http from 'node:http';
import https from 'node:https';
import { Wire, createRoute } from './wire.js';

/**
 * @param {string | URL} url
 * @param {import('../plan/endpoint.js').Endpoint} endpoint its certificate and proxy are used for the server's host alone
 * @param {Record<string, string>} [headers]
 * @param {{ method?: string, timeoutMs?: number, maxCharacters?: number }} [limits]
 * @returns {Promise<{ status: number, body: string }>}
 */
export async function httpGet(url, endpoint, headers = {}, limits = {}) {
  const { method = 'GET', timeoutMs = 5000, maxCharacters = 32e6 } = limits;
  const signal = AbortSignal.timeout(timeoutMs);
  const { origin, hostname, protocol } = new URL(url);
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
  return { status: response.statusCode ?? 0, body };
}
