/** Finds the passwords, cookies and tokens in a recording, which must never reach the files that are written. */
import { cookiesIn } from './har.js';
import { isCalled, isTag } from './kinds.js';
import { isScalar, isSecretKey, looksRandom } from './leaves.js';

const SHORTEST_TOKEN = 8;
const CALL_ADDRESS =
  /(?<=candidate:\S{1,32} \d \w{3} \d{1,10} | raddr |\bIN IP[46] )(?!0\.0\.0\.0|127\.)[\w.:-]+/g;
const JWT = /eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]*/g;

/** @param {string} text a header's value may name its scheme first */
const withoutScheme = (text) => text.replace(/^(Bearer|Basic|Token) +/i, '');

/**
 * @param {import('./visit.js').Visit[]} visits
 * @param {Set<import('./visit.js').Message>} entered the messages that get a client in
 * @returns {Map<string, string>} a name for each secret
 */
export function findSecrets(visits, entered) {
  const secrets = new Map();
  /** @type {(value: unknown, name: string) => void} */
  const keep = (value, name) => void (secrets.has(String(value)) || secrets.set(String(value), name));
  for (const { exchanges, handshake, messages } of visits) {
    for (const message of [...exchanges.flatMap((each) => [each, each.answer]), handshake, ...messages]) {
      const { request, isSent, leaves } = message;
      const isEntering = isSent && Boolean(request || entered.has(message));
      const values = leaves.filter((leaf) => !leaf.isKey && isScalar(leaf.value) && !isTag(message, leaf));
      for (const { key, value } of values) {
        if (isSecretKey(key) && (isEntering || /pass/i.test(key) || String(value).length >= SHORTEST_TOKEN))
          keep(withoutScheme(String(value)), /^authorization$/i.test(key) ? 'token' : key);
        if (typeof value === 'string') for (const [token] of value.matchAll(JWT)) keep(token, 'token');
      }
      // Arguments have no names, as in emit('login', name, password).
      const bare =
        isSent && !request ? values.filter(({ key, value }) => key === '' && typeof value === 'string') : [];
      if (bare.length > 1 && isCalled(message, /\b(log ?in|sign ?in|auth\w*|register)\b/))
        keep(bare.at(-1)?.value, 'password');
      else if (bare.length > 0 && isCalled(message, /\b(auth\w*|token|pass(word)?)\b/))
        keep(bare.at(-1)?.value, 'token');
      for (const [name, value] of [...cookiesIn(request?.headers.cookie), ...(request?.setCookies ?? [])])
        if (
          value.length >= 2 * SHORTEST_TOKEN ||
          looksRandom(value) ||
          (isSessionCookie(name) && value.length >= SHORTEST_TOKEN)
        )
          keep(value, name);
    }
  }
  return secrets;
}

/** @param {string} name */
export const isSessionCookie = (name) => /sess|sid\b|auth|token|jwt|login/i.test(name);

/**
 * @param {string} text
 * @param {Map<string, string>} secrets
 * @returns {string} with x in the place of each secret, and a call's signals without the browsers' addresses
 */
export function blank(text, secrets) {
  const hide = (/** @type {string} */ part) => 'x'.repeat(part.length);
  for (const secret of secrets.keys())
    if (secret.length >= 4 && text.includes(secret)) text = text.replaceAll(secret, hide);
  return text
    .replace(/(?<=a=ice-pwd:)\S+/g, hide)
    .replace(CALL_ADDRESS, (address) => (address.includes(':') ? '2001:db8::1' : '192.0.2.1'));
}
