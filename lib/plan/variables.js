/** Which parts of a named value, such as a variable or a flag, may be secret. What is not known to be harmless is. */
import { existsSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { HIDDEN } from '../base/secrets.js';

/** @param {string} words */
const anyOf = (words) => words.trim().replace(/\s+/g, '|');

const SECRET_NAME = new RegExp(
  `token|secret|pass|pwd|key|auth(?!or(_|$))|cred|salt|cookie|private|hook|(^|_)(${anyOf('sk pw pin psk pat otp dsn jwt')})(_|$)`,
);
/** The last word of a name says what its value is: TOKEN_TTL holds no token. */
const HARMLESS_NAME = new RegExp(
  `(^|_)(${anyOf(`env environment mode level format debug host hostname bind listen port dir directory path file home
    prefix root user username name region version size ttl timeout interval limit count workers transport adapter
    options opts`)})$`,
);
/** What shells, package managers and CI systems set. */
const SYSTEM_NAME = new RegExp(
  `^(${anyOf('npm node nvm yarn pnpm lc xdg term github runner ci gitlab ssh')})(_|$)|^(${anyOf(
    'lang language tz shell logname editor pager tmp temp tmpdir colorterm display ls_colors init_cwd',
  )})?$`,
);
const SWITCH = /^(true|false|yes|no|on|off|[01]?)$/i;
const REFERENCE = /^\$(\w+|\{\w+\})$/;
const NUMBER = /^-?\d{1,9}(\.\d+)?([a-z]{1,3}|%)?$/i;
const ADDRESS = /^(localhost|\d{1,3}(\.\d{1,3}){3}|\[?::1?\]?)?(\d{0,5}:\d{1,5}){0,2}$/;
const FILE = /^[\w@./\\:~-]+\.([cm]?[jt]sx?|py|rb|php|sh|jar|go|exs|json|ya?ml|toml|conf|ini|env|pem|log)$/;
const URL_PARTS = /^([a-z][\w+.:-]*:\/\/)(?:([^/?]*|[^/?]*:(?!\d+[/?]).*)@)?([^/?]*)([^?]*)(.*)$/is;
/** Such a word is in ordinary text too, where blanking it would only hide what the server said. */
const PLAIN_WORD = /^([A-Za-z][a-z]{0,6}|[A-Z]{1,7})$/;

/** @param {string} name such as `dbPass`, `--db-pass` or `DB_PASS` */
const wordsOf = (name) =>
  name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z\d]+/g, '_')
    .replace(/^_|_$/g, '');

/** @param {string} name */
export const isSecretName = (name) => SECRET_NAME.test(wordsOf(name)) && !HARMLESS_NAME.test(wordsOf(name));
/** @param {string} name */
export const isHarmlessName = (name) =>
  !isSecretName(name) && (HARMLESS_NAME.test(wordsOf(name)) || SYSTEM_NAME.test(wordsOf(name)));
/** @param {string} text */
export const looksRandom = (text) =>
  (text.match(/[a-z\d]{10,}/gi) ?? []).some((run) => /\d/.test(run) && /\D/.test(run));
/** @param {string} value a key in base64 has slashes too, so those alone make no path */
export const isPath = (value) =>
  FILE.test(value) || /^(\.\.?|~)(\/\S*)?$/.test(value) || (/[/\\]/.test(value) && existsSync(value));

/**
 * @param {string} name
 * @param {string} value
 * @returns {{ shown: string, secrets: string[] }} the value as it may be shown, and what to blank in a server's words
 */
export function readVariable(name, value) {
  const harmless = { shown: value, secrets: [] };
  if (SWITCH.test(value) || isPath(value) || (/^(OLD)?PWD$/.test(name) && value.startsWith('/')))
    return harmless;
  if (REFERENCE.test(value)) {
    const referred = isSecretName(name) && process.env[value.replace(/\W/g, '')];
    return { shown: value, secrets: referred ? [referred] : [] };
  }
  if (URL_PARTS.test(value)) return readUrl(name, value);
  if (!isSecretName(name) && (isHarmlessName(name) || NUMBER.test(value) || ADDRESS.test(value)))
    return harmless;
  const isSought = isSecretName(name) || !PLAIN_WORD.test(value);
  return {
    shown: HIDDEN,
    secrets: isSought ? [value, ...secretsInPairs(value), ...secretsInJson(name, value)] : [],
  };
}

/**
 * The host stays, since it says which service is meant.
 * @param {string} name
 * @param {string} url
 * @returns {ReturnType<typeof readVariable>}
 */
function readUrl(name, url) {
  const [, scheme, login, host, path, query] = URL_PARTS.exec(url) ?? [];
  const secrets = login ? [login.replace(/^[^:]*:(?=.)/, '')] : [];
  const shownPath = path.replace(/[^/]+/g, (step) => {
    if (!looksRandom(step) && !(isSecretName(name) && step.length >= 16)) return step;
    secrets.push(step);
    return HIDDEN;
  });
  const shownQuery = query.replace(/([?&])([^=&]*)=([^&]*)/g, (_, lead, key, value) => {
    const read = readVariable(key, unescape(value));
    secrets.push(...read.secrets);
    return `${lead}${key}=${read.shown === unescape(value) ? value : HIDDEN}`;
  });
  return { shown: scheme + (login ? `${HIDDEN}@` : '') + host + shownPath + shownQuery, secrets };
}

/** @param {string} text such as the connection string `host=db password=x` */
const secretsInPairs = (text) =>
  [...text.matchAll(/(?<!\w)(\w+)=([^\s;&]+)/g)].flatMap(([, name, value]) =>
    isSecretName(name) ? value : [],
  );

/**
 * A server that is given its settings as JSON prints them one by one.
 * @param {string} name
 * @param {string} text
 */
function secretsInJson(name, text) {
  /** @type {string[]} */
  const secrets = [];
  try {
    if (/^\s*[{[]/.test(text)) {
      JSON.parse(text, (key, value) => {
        const isItem = /^\d+$/.test(key);
        if (typeof value === 'string') secrets.push(...readVariable(isItem ? name : key, value).secrets);
      });
    }
  } catch {
    // It is sought as a whole.
  }
  return secrets;
}
