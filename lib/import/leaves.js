/** The single values inside a message, each with its place, and what a value or its name looks like. */

/** @typedef {(string | number)[]} Path a step that starts with `*` opens a text, or stands for every item or key */
/** @typedef {{ path: Path, key: string, value: any, isKey?: boolean, isSerial?: boolean }} Leaf `key` is the nearest name above it, and a serial one numbers a request */

export const MAX_DEPTH = 100;
const MOST_LEAVES = 2000;
const LONGEST_AFFIX = 200;
const LONGEST_SEARCHED = 2048;
const SECRET_WORD =
  /\b(pass(word|wd|code|phrase)?|pwd?|secret|\w*token|jwt|otp|pin|api ?key|auth|authorization|bearer|cookie|credentials?|ticket)\b/;

/** A text that holds more: JSON between a prefix and a suffix, or fields with a separator between them. */
export class Nested {
  /** @param {{ value: any, before?: string, after?: string, separator?: string }} parts */
  constructor({ value, before = '', after = '', separator = '' }) {
    this.value = value;
    this.before = before;
    this.after = after;
    this.separator = separator;
  }

  get step() {
    return this.separator ? `*split${this.separator}` : '*json';
  }
}

/** @param {string} text @returns {any} undefined if it is not JSON */
export function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** @type {(value: any) => value is Record<string, any>} */
export const isBranch = (value) => typeof value === 'object' && value !== null && !Buffer.isBuffer(value);

/**
 * Opens the JSON inside texts, at any depth.
 * @param {any} value
 * @returns {any}
 * @throws {RangeError} past MAX_DEPTH
 */
export function unfold(value, depth = 0) {
  if (depth > MAX_DEPTH) throw new RangeError('too deep');
  if (Array.isArray(value)) return value.map((each) => unfold(each, depth + 1));
  if (isBranch(value))
    return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, unfold(each, depth + 1)]));
  if (typeof value !== 'string') return value;
  const start = value.slice(0, LONGEST_AFFIX).search(/\{"|\["|\[\{/);
  const end = Math.max(value.lastIndexOf('}'), value.lastIndexOf(']')) + 1;
  const inner = start >= 0 && value.length - end < 2 ? parseJson(value.slice(start, end)) : undefined;
  if (inner === undefined) return value;
  return new Nested({
    value: unfold(inner, depth + 1),
    before: value.slice(0, start),
    after: value.slice(end),
  });
}

/** @param {any} root @returns {Leaf[]} the keys of objects too, since some are ids */
export function leavesOf(root) {
  /** @type {Leaf[]} */
  const leaves = [];
  /** @type {(value: any, path: Path, key: string) => void} */
  const walk = (value, path, key) => {
    if (leaves.length > MOST_LEAVES) return;
    if (value instanceof Nested) walk(value.value, [...path, value.step], key);
    else if (Array.isArray(value)) value.forEach((each, at) => walk(each, [...path, at], key));
    else if (!isBranch(value)) leaves.push({ path, key, value });
    else
      for (const [name, each] of Object.entries(value)) {
        leaves.push({ path: [...path, '*keys'], key, value: name, isKey: true });
        walk(each, [...path, name], name);
      }
  };
  walk(root, [], '');
  return leaves;
}

/** @type {(root: any, path: Path) => any} */
export const valueAt = (root, path) =>
  path.reduce((value, step) => (value instanceof Nested ? value.value : value?.[step]), root);

/** @type {(a: Path, b: Path) => boolean} */
export const isSamePath = (a, b) => a.length === b.length && a.every((step, at) => step === b[at]);

/** @param {string} name such as `targetPeerId` or `room_name`, as lower-case words with spaces between them */
export const wordsOf = (name) =>
  name
    .slice(0, 200)
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase();

/** @param {string} key */
export const isSecretKey = (key) => SECRET_WORD.test(wordsOf(key));

/** @param {string} key under such a name, a value says whom a message is for */
export const isAddressKey = (key) =>
  /\b(to|target|dst|dest|destination|recipient|receiver|remote|callee)\b/.test(wordsOf(key));

/** @param {string} key under such a name, or none, an id may be a user's */
export const isPeerKey = (key) =>
  isAddressKey(key) ||
  /^([spuc]?id)?$|\b(from|src|sender|(peer|user|member|client|player|participant|other)s?|caller|socket|you|self|easyrtcid)\b/.test(
    wordsOf(key),
  );

/** @param {string} key */
export const isIdKey = (key) => key !== '' && (isPeerKey(key) || /ids?$/i.test(key));

/** @param {string} key */
export const isNameKey = (key) => /name|nick|\b(user|login|e ?mail|handle|author)\b/.test(wordsOf(key));

/** @param {unknown} value it looks like something that a program drew by lot */
export function looksRandom(value) {
  if (typeof value !== 'string' || !/^[\w.~+/=%-]{6,4096}$/.test(value)) return false;
  const changes = value.match(/[a-z]\d|\d[a-z]|[A-Z]\d|\d[A-Z]/g)?.length ?? 0;
  // A name such as remoteUserId has fewer capitals.
  const isMixed = /[a-z][A-Z]/.test(value) && value.replace(/[^A-Z]/g, '').length >= 0.3 * value.length;
  return changes >= 2 || /\d{6}/.test(value) || (value.length >= 12 && isMixed);
}

/** @param {unknown} text @returns {string[]} its parts that look random, as in `Bearer x7f2k9`. A call's signals are left whole */
export function tokensIn(text) {
  if (typeof text !== 'string' || text.length > LONGEST_SEARCHED || /^(v=0|candidate:)/.test(text)) return [];
  return [...text.split(' '), ...text.split(/[\s:,;|/=&?"']+/), ...text.split(/[^\w-]+/)].filter(looksRandom);
}

/**
 * Whether a leaf is that value. A short one, such as 2, counts only where an id would stand.
 * @param {Leaf} leaf
 * @param {unknown} value
 */
export function isValue(leaf, value) {
  if (value === undefined || leaf.isSerial || !isScalar(leaf.value) || String(leaf.value) !== String(value))
    return false;
  return !/^(.{0,2}|\d{0,5})$/.test(String(value)) || leaf.key === '' || isIdKey(leaf.key);
}

/** @param {unknown} value */
export const isScalar = (value) => (typeof value === 'string' && value !== '') || typeof value === 'number';

/** @type {(text: string, part: string) => number} where it stands with no letter or digit next to it, or -1 */
export function indexOfWord(text, part) {
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1))
    if (!/[a-z\d]/i.test((text[at - 1] ?? '') + (text[at + part.length] ?? ''))) return at;
  return -1;
}

/** @type {<T, K>(items: T[], keyOf: (item: T) => K) => Map<K, T[]>} */
export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** @param {string} text @returns {string} its form, for `like`, with nothing of the value but a prefix such as user- */
export function maskOf(text) {
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text)) return '%%%%%%%%-%%%%-4%%%-8%%%-%%%%%%%%%%%%';
  if (/^\d+$/.test(text)) return `1${'#'.repeat(text.length - 1)}`;
  const [, prefix = '', rest] = /** @type {string[]} */ (/^([a-z]{1,8}[-_])?(.*)$/s.exec(text));
  const sign = /^[\da-f-]+$/.test(rest) ? '%' : /[a-z]/.test(rest) ? '*' : '^';
  return prefix + rest.replace(/[^-_.]/g, sign);
}
