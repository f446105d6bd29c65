/** Short quotes of what a server sent. */

/** How long the body of a refusal may take to follow its head. */
export const REFUSAL_BODY_MS = 250;
/** The name of a field whose value is never shown. */
export const SECRET_FIELD = /pass|pwd|secret|token|key|code|otp|pin|auth|cookie/i;
const QUOTED_CHARACTERS = 200;
const LONGEST_PAGE_BYTES = 16 * 1024;

/**
 * Never ends inside a word, since the start of a secret could no longer be recognised and blanked.
 * @param {string} text
 * @param {number} [length]
 */
export function excerpt(text, length = QUOTED_CHARACTERS) {
  const line = text.replace(/\s+/g, ' ').trim();
  return line.length <= length ? line : `${line.slice(0, length).replace(/[^\s"',]*$/, '')}…`;
}

/**
 * @param {Buffer | string} body of an HTTP answer
 * @returns {string} its start as plain text, or nothing if it is not text
 */
export function quoteBody(body) {
  const text = String(Buffer.from(body).subarray(0, LONGEST_PAGE_BYTES));
  const words = /^\s*</.test(text)
    ? text.replace(/<(head|style|script)\b[^]*?(<\/\1>|$)|<[^>]*>?/gi, ' ')
    : text;
  const quote = excerpt(words);
  return /\p{Cc}/u.test(quote) ? '' : quote;
}
