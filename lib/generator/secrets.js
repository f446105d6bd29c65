/** Secrets that turn up during a run, such as cookies. The coordinator learns each before any text that may hold it. */
import { SECRET_FIELD } from '../net/excerpt.js';

/** @typedef {(message: import('./messages.js').FromShard) => void} Send */

/**
 * @param {Send} sendBare
 * @returns {{ send: Send, hide: NonNullable<import('../net/wire.js').Route['hide']> }}
 */
export function tellingSecretsFirst(sendBare) {
  /** @type {Set<string>} */
  const untold = new Set();
  const tell = () => {
    if (untold.size === 0) return;
    sendBare({ type: 'secrets', values: [...untold] });
    untold.clear();
  };
  return {
    send(message) {
      tell();
      sendBare(message);
    },
    hide(secrets, isUrgent) {
      // There may be no next message: the shard is closed at once when the server dies during the probe.
      if (untold.size === 0) setImmediate(tell);
      for (const secret of secrets) untold.add(secret);
      if (isUrgent) tell();
    },
  };
}

/**
 * The values that a scenario's request sends under a name such as `password`.
 * @param {URL} url
 * @param {Record<string, unknown>} headers
 * @param {unknown} [body] as it is sent, in JSON or as a form
 */
export function secretsInRequest(url, headers, body = '') {
  const fields = [...Object.entries(headers), ...url.searchParams];
  try {
    JSON.parse(String(body), (name, value) => (fields.push([name, value]), value));
  } catch {
    for (const field of new URLSearchParams(String(body))) fields.push(field);
  }
  return fields.flatMap(([name, value]) => (SECRET_FIELD.test(name) ? textsIn(value) : []));
}

/**
 * @param {unknown} value
 * @param {number} [depth]
 * @returns {string[]}
 */
export function textsIn(value, depth = 5) {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  if (typeof value !== 'object' || value === null || depth === 0) return [];
  return Object.values(value).flatMap((each) => textsIn(each, depth - 1));
}
