import http from 'node:http';
import https from 'node:https';
import { trustAlso } from '../base/trust.js';

/**
 * @param {string | URL} url
 * @param {{ ca: string | null, insecure: boolean }} trust
 * @param {Record<string, string>} [headers]
 * @param {{ method?: string, timeoutMs?: number, maxCharacters?: number }} [limits]
 * @returns {Promise<{ status: number, body: string }>}
 */
export async function httpGet(url, { ca, insecure }, headers = {}, limits = {}) {
  const { method = 'GET', timeoutMs = 5000, maxCharacters = 32e6 } = limits;
  const signal = AbortSignal.timeout(timeoutMs);
  const options = {
    method,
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
    if (body.length > maxCharacters) throw new Error(`its answer is longer than ${maxCharacters / 1e6} MB`);
  }
  return { status: response.statusCode ?? 0, body };
}
