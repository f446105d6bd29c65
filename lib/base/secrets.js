/** Blanks secrets in text from outside, for servers that repeat them in errors and logs. */
import { unescape } from 'node:querystring';
import { DIGITS, ESCAPES, asBytes } from './encodings.js';

export const HIDDEN = '***';
/** Anything shorter turns up in ordinary text by chance. */
const SHORTEST_SECRET = 4;
/** A shorter one is likely to be ordinary text when it is inside a word, or in another letter case. */
const SHORTEST_DISTINCT = 8;
/** A long secret may have been cut off, by the server or by us. This much of its start gives it away. */
const TELLING_START = 20;
/** How many encodings may lie on top of each other, as with base64 in a URL. */
const LAYERS = 2;

/** Of those that turn up during a run, at least this many of the latest are known. */
const LEARNT_SECRETS = 100_000;

/**
 * What lies between `://` and `@`. A password may hold a slash or an `@` of its own. Where a text was cut off before
 * the `@`, the login is told from a host by having no port after its colon.
 */
const URL_LOGIN =
  /(?<=:\/\/)(?:[^\s/:"<>[]{0,200}:(?!\d+[/?,])[^\s"<>]{0,500}(?=@)|[^\s/?"<>,]{1,500}(?=@)|[\w.%-]{0,200}:(?!\d{1,5}\b)[^\s"<>@]{1,500}$)/g;

/** @typedef {[start: number, end: number]} Span */

/**
 * Returns a function that blanks the given secrets and the login of any URL in a text, plain or encoded. It decodes the
 * text rather than encoding each secret, so it takes time in proportion to the text, however many secrets there are.
 * @param {Iterable<string>} values
 */
export function createScrubber(values) {
  const given = createFinder(values);
  let [older, newer] = [createFinder([]), createFinder([])];

  /**
   * @param {Buffer} bytes
   * @param {number} layers
   * @param {boolean} isText what was read from digits lies among noise, and has no words
   * @returns {Span[]}
   */
  const find = (bytes, layers, isText) => [
    ...[given, older, newer]
      .flatMap((each) => each.find(bytes))
      .filter((span) => !isText || standsOut(bytes, span)),
    ...(isText ? findLogins(bytes) : []),
    ...(layers === 0 ? [] : isText ? [...ESCAPES, ...DIGITS] : ESCAPES).flatMap((decode) =>
      decode(bytes).flatMap((reading) =>
        find(reading.bytes, layers - 1, isText && !DIGITS.includes(decode)).flatMap(([start, end]) => {
          const source = reading.source(start, end);
          // What lies between the numbers of a list is copied, and has been judged as text already.
          return DIGITS.includes(decode) && source[1] - source[0] === end - start ? [] : [source];
        }),
      ),
    ),
  ];

  const scrub = (/** @type {string} */ text) => {
    const bytes = Buffer.from(text);
    const spans = find(bytes, LAYERS, true).sort((a, b) => a[0] - b[0]);
    if (spans.length === 0) return text;
    let clean = '';
    let copiedTo = 0;
    for (const [start, end] of spans) {
      if (start >= copiedTo) clean += bytes.toString('utf8', copiedTo, start) + HIDDEN;
      copiedTo = Math.max(copiedTo, end);
    }
    return clean + bytes.toString('utf8', copiedTo);
  };
  return Object.assign(scrub, {
    /** @param {string[]} more */
    learn(more) {
      if (newer.size() >= LEARNT_SECRETS) [older, newer] = [newer, createFinder([])];
      more.forEach(newer.add);
    },
  });
}

/**
 * @param {Buffer} bytes
 * @returns {Span[]}
 */
function findLogins(bytes) {
  if (!bytes.includes('://')) return [];
  return [...bytes.toString('latin1').matchAll(URL_LOGIN)].map(({ 0: login, index }) => [
    index,
    index + login.length,
  ]);
}

/**
 * A short secret counts only as a whole word.
 * @param {Buffer} bytes
 * @param {Span} span
 */
function standsOut(bytes, [start, end]) {
  const isInWord = (/** @type {number} */ at) =>
    /^[a-z\d]{2}$/i.test(bytes.toString('latin1', Math.max(0, at - 1), at + 1));
  return end - start >= SHORTEST_DISTINCT || !(isInWord(start) || isInWord(end));
}

/**
 * A value, and what a server may make of it before repeating it: "abc" from "Bearer abc" or "sid=abc; x=y", the
 * password from a Basic header, a cookie with its escapes read, one line of a key or one item of a list, a form's "+"
 * for a space, and one letter case.
 * @param {string} value
 */
function formsOf(value) {
  const parts = value.split(';').map((part) => part.trim().replace(/^[\w-]+[ =](?=[^=])/, ''));
  if (/^basic /i.test(value)) parts.push(String(Buffer.from(parts[0], 'base64')).replace(/^[^:]*:/, ''));
  parts.push(...value.split(/\s*[\n,]\s*/).filter((part) => part.length >= SHORTEST_DISTINCT));
  const forms = [...new Set([value, ...parts])].flatMap((form) => [
    form,
    unescape(form),
    form.replaceAll(' ', '+'),
    ...(form.length >= SHORTEST_DISTINCT ? [form.toLowerCase(), form.toUpperCase()] : []),
  ]);
  return [...new Set(forms)]
    .filter((form) => form.length >= SHORTEST_SECRET && !/^(true|false)$/i.test(form))
    .map(asBytes);
}

/** @param {Iterable<string>} values */
function createFinder(values) {
  /** @type {Set<string>} */
  const secrets = new Set();
  /** @type {Set<string>} */
  const starts = new Set();
  /** @type {Map<string, number[]>} longest first */
  const lengthsByPrefix = new Map();
  /** By their first two bytes, which rules out most places at little cost. */
  const mayStart = new Uint8Array(2 ** 16);
  let size = 0;
  const add = (/** @type {string} */ value) => {
    size++;
    for (const secret of formsOf(value)) {
      secrets.add(secret);
      if (secret.length > TELLING_START) starts.add(secret.slice(0, TELLING_START));
      mayStart[(secret.charCodeAt(0) << 8) | secret.charCodeAt(1)] = 1;
      const prefix = secret.slice(0, SHORTEST_SECRET);
      const lengths = lengthsByPrefix.get(prefix) ?? [];
      if (!lengths.includes(secret.length))
        lengthsByPrefix.set(
          prefix,
          [...lengths, secret.length].sort((a, b) => b - a),
        );
    }
  };
  for (const value of values) add(value);
  const find = (/** @type {Buffer} */ bytes) => {
    if (size === 0) return [];
    const text = bytes.toString('latin1');
    /** @type {Span[]} */
    const spans = [];
    for (let at = 0; at + SHORTEST_SECRET <= bytes.length; at++) {
      if (!mayStart[(bytes[at] << 8) | bytes[at + 1]]) continue;
      const lengths = lengthsByPrefix.get(text.slice(at, at + SHORTEST_SECRET));
      let length = lengths?.find(
        (size) => at + size <= text.length && secrets.has(text.slice(at, at + size)),
      );
      if (lengths && !length && starts.has(text.slice(at, at + TELLING_START)))
        length = TELLING_START + text.slice(at + TELLING_START, at + lengths[0]).search(/[ \t\r\n"']|$/);
      if (length) spans.push([at, at + length]);
    }
    return spans;
  };
  return { add, find, size: () => size };
}
