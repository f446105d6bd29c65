/** Blanks secrets in text from outside, for servers that repeat them in errors and logs. */
import { unescape } from 'node:querystring';
import { DIGITS, ESCAPES, asBytes } from './encodings.js';

export const HIDDEN = '***';
/** Anything shorter turns up in ordinary text by chance. */
const SHORTEST_SECRET = 4;
/** A shorter one in another letter case is likely to be an ordinary word. */
const SHORTEST_RECASED = 8;
/** A long secret may have been cut off, by the server or by us. This much of its start gives it away. */
const TELLING_START = 20;
/** How many encodings may lie on top of each other, as with base64 in a URL. */
const LAYERS = 2;

/** Of those that turn up during a run, at least this many of the latest are known. */
const LEARNT_SECRETS = 100_000;

/** @typedef {[start: number, end: number]} Span */

/**
 * Returns a function that blanks the given secrets in a text, plain or encoded. It decodes the text rather than
 * encoding each secret, so it takes time in proportion to the text, however many secrets there are.
 * @param {Iterable<string>} values
 */
export function createScrubber(values) {
  const given = createFinder(values);
  let [older, newer] = [createFinder([]), createFinder([])];
  const findPlain = (/** @type {Buffer} */ bytes) =>
    [given, older, newer].flatMap((each) => each.find(bytes));

  /** @type {(bytes: Buffer, layers: number, decoders: import('./encodings.js').Decoder[]) => Span[]} */
  const find = (bytes, layers, decoders) =>
    findPlain(bytes).concat(
      (layers > 0 ? decoders : []).flatMap((decode) =>
        decode(bytes).flatMap((reading) =>
          find(reading.bytes, layers - 1, DIGITS.includes(decode) ? ESCAPES : decoders).map((span) =>
            reading.source(...span),
          ),
        ),
      ),
    );

  const scrub = (/** @type {string} */ text) => {
    if (given.size() + newer.size() + older.size() === 0) return text;
    const bytes = Buffer.from(text);
    const spans = find(bytes, LAYERS, [...ESCAPES, ...DIGITS]).sort((a, b) => a[0] - b[0]);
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
    hasLearnt: () => older.size() + newer.size() > 0,
  });
}

/**
 * A value, and what a server may make of it before repeating it: "abc" from "Bearer abc" or "sid=abc; x=y", the
 * password from a Basic header, a cookie with its escapes read, a form's "+" for a space, and one letter case.
 * @param {string} value
 */
function formsOf(value) {
  const parts = value.split(';').map((part) => part.trim().replace(/^[\w-]+[ =](?=[^=])/, ''));
  if (/^basic /i.test(value)) parts.push(String(Buffer.from(parts[0], 'base64')).replace(/^[^:]*:/, ''));
  const forms = [...new Set([value, ...parts])].flatMap((form) => [
    form,
    unescape(form),
    form.replaceAll(' ', '+'),
    ...(form.length >= SHORTEST_RECASED ? [form.toLowerCase(), form.toUpperCase()] : []),
  ]);
  return [...new Set(forms)].filter((form) => form.length >= SHORTEST_SECRET).map(asBytes);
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
