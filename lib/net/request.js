/** One HTTP request on a client's wire, and so with its cookies, certificate, proxy and link. */
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { toFailure } from '../base/errors.js';

/**
 * @param {import('./wire.js').Wire} wire
 * @param {URL} url on the wire's origin
 * @param {{ method?: string, headers?: Record<string, string>, body?: string }} [options]
 * @returns {Promise<{ status: number, headers: http.IncomingHttpHeaders, text: string }>}
 */
export function requestOn(wire, url, { method = 'GET', headers, body } = {}) {
  return new Promise((resolve, reject) => {
    wire.problem = null;
    const fail = (/** @type {unknown} */ error) => reject(wire.problem ?? toFailure('connect', error));
    (wire.route.secureContext ? https : http)
      .request(url, { agent: wire.agent, method, headers })
      .on('response', (response) => {
        const { statusCode: status = 0, headers: answered } = response;
        wire.problem = null;
        text(response).then((all) => resolve({ status, headers: answered, text: all }), fail);
      })
      .on('error', fail)
      .end(body);
  });
}
