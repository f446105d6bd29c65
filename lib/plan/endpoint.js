/** How to reach a server: its URL as typed, taken apart and merged with the flags that add to it. */
import { X509Certificate } from 'node:crypto';
import { unescape } from 'node:querystring';
import { UsageError } from '../base/errors.js';
import { readClientCertificate } from './certificate.js';
import { readTextFile } from './text-file.js';

/**
 * @typedef {object} Endpoint
 * @property {string | null} origin null until a server that we start has a port
 * @property {string | null} urlPath a path in the URL, which the probe tries as a prefix and as a namespace
 * @property {string | null} path
 * @property {string | null} namespace
 * @property {Record<string, string>} headers
 * @property {Record<string, string>} query
 * @property {Record<string, string>} auth
 * @property {Record<string, string>} credential
 * @property {string | null} ca PEM text
 * @property {string | null} cert the client's, as PEM text
 * @property {string | null} key its key, as PEM text that needs no passphrase
 * @property {string | null} proxy a URL, with any name and password
 * @property {boolean} insecure
 */

/**
 * @param {Record<string, any>} settings
 * @returns {Endpoint}
 */
export function buildEndpoint(settings) {
  const url = settings.url ? new URL(settings.url) : null;
  const urlPath = url?.pathname.replace(/\/[^/]*\.html?$|\/+$/, '') || null;
  // A URL copied from a browser's network panel ends in the Socket.IO path and carries Engine.IO's own query.
  const isSocketPath = Boolean(urlPath?.endsWith('/socket.io'));
  const query = [...(url?.searchParams ?? [])].filter(
    ([key]) => !['EIO', 'transport', 'sid', 't', 'b64'].includes(key),
  );
  return {
    origin: url?.origin ?? null,
    urlPath: isSocketPath ? null : urlPath,
    path: settings.path ?? (isSocketPath ? urlPath : null),
    namespace: settings.namespace,
    headers: { ...(url && basicAuthorization(url)), ...Object.fromEntries(settings.headers) },
    query: Object.fromEntries([...query, ...settings.query]),
    auth: Object.fromEntries(settings.auth),
    credential: Object.fromEntries(settings.credential),
    ca: settings.ca && readCertificates(settings.ca),
    ...(settings.cert ? readClientCertificate(settings.cert, settings.key) : { cert: null, key: null }),
    proxy: settings.proxy,
    insecure: settings.insecure,
  };
}

/**
 * @param {URL} url
 * @returns {Record<string, string>}
 */
function basicAuthorization({ username, password }) {
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}` };
}

/** @param {string} path */
export function readCertificates(path) {
  const pem = readTextFile(path, 10e6);
  try {
    new X509Certificate(pem);
  } catch {
    throw new UsageError(
      `--ca: ${path} holds no certificate; give a PEM file with "BEGIN CERTIFICATE" in it`,
    );
  }
  return pem;
}
