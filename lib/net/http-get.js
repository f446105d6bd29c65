import http from 'node:http';
import https from 'node:https';
import { trustAlso } from '../base/trust.js';

const MAX_BODY_CHARACTERS = 32e6;
const TIMEOUT_MS = 5000;

/**
 * @param {string | URL} url
 * @param {{ ca: string | null, insecure: boolean }} trust
 * @param {Record<string, string>} [headers]
 * @returns {Promise<{ status: number, body: string }>}
 */
export async function httpGet(url, { ca, insecure }, headers = {}) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const options = {
    headers,
    signal,
    agent: false,
    rejectUnauthorized: !insecure,
    ...trustAlso(ca),
  };
  /** @type {http.IncomingMessage} */
  const response = await new Promise((resolve, reject) => {
    (String(url).startsWith('https:') ? https : http).get(url, options, resolve).on('error', reject);
  });
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    body += chunk;
    if (body.length > MAX_BODY_CHARACTERS) throw new Error('its answer is longer than 32 MB');
  }
  return { status: response.statusCode ?? 0, body };
}
