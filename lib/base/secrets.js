export const HIDDEN = '***';
/** Anything shorter turns up in ordinary text by chance. */
const SHORTEST_SECRET = 4;
/** A long secret may have been cut off, by the server or by us. This much of its start gives it away. */
const TELLING_START = 20;

/**
 * Returns a function that blanks the given secrets in a text, for servers that echo them in errors and logs.
 * It takes time in proportion to the text, however many secrets there are.
 * @param {Iterable<string>} values
 * @returns {(text: string) => string}
 */
export function createScrubber(values) {
  /** @type {Set<string>} */
  const secrets = new Set();
  /** @type {Set<string>} */
  const starts = new Set();
  /** @type {Map<string, number[]>} */
  const lengthsByPrefix = new Map();
  for (const value of values) {
    // "Bearer abc" and "sid=abc; x=y" are echoed as "abc" too, and a log may hold the escaped form.
    const parts = value.split(';').map((part) => part.trim().replace(/^[\w-]+[ =](?=[^=])/, ''));
    for (const secret of [value, ...parts, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)]) {
      if (secret.length > TELLING_START) starts.add(secret.slice(0, TELLING_START));
      if (secret.length < SHORTEST_SECRET) continue;
      secrets.add(secret);
      const prefix = secret.slice(0, SHORTEST_SECRET);
      const lengths = lengthsByPrefix.get(prefix) ?? [];
      if (!lengths.includes(secret.length)) {
        lengthsByPrefix.set(
          prefix,
          [...lengths, secret.length].sort((a, b) => b - a),
        );
      }
    }
  }
  return (text) => {
    if (secrets.size === 0) return text;
    let clean = '';
    let copiedTo = 0;
    for (let at = 0; at < text.length; at++) {
      const lengths = lengthsByPrefix.get(text.slice(at, at + SHORTEST_SECRET));
      let length = lengths?.find((size) => secrets.has(text.slice(at, at + size)));
      if (lengths && !length && starts.has(text.slice(at, at + TELLING_START))) {
        length = TELLING_START + text.slice(at + TELLING_START, at + lengths[0]).search(/[\s"']|$/);
      }
      if (!length) continue;
      if (at >= copiedTo) clean += text.slice(copiedTo, at) + HIDDEN;
      copiedTo = Math.max(copiedTo, at + length);
    }
    return clean + text.slice(copiedTo);
  };
}
