/** A message in one short line, for a report. The record's stream blanks the secrets that the run knows. */
import { printable } from '../../base/format.js';
import { HIDDEN } from '../../base/secrets.js';
import { bufferOf, isBytes } from '../../net/bytes.js';
import { SECRET_FIELD, excerpt } from '../../net/excerpt.js';

const MOST_ARGUMENTS = 4;
const ARGUMENT_CHARACTERS = 120;
const NOT_TEXT = /[\p{C}\ufffd]+/gu;
/** A shorter run turns up in any bytes by chance. */
const TEXT_IN_BYTES = /[^\p{C}\ufffd]{8,}/gu;
/** A secret's name and its value in JSON, which may itself be inside a JSON string. */
const SECRET = new RegExp(
  String.raw`((?:${SECRET_FIELD.source})[\w-]{0,40}\\*"\s*:\s*)(?:\\*"[^]*?(?:"(?=\s*[,}])|$)|\d+)`,
  'gi',
);

/** @param {string} text a token that the server gave out is known only by the name of its field */
const shorten = (text) =>
  excerpt(text.replace(NOT_TEXT, ' ').replace(SECRET, `$1"${HIDDEN}"`), ARGUMENT_CHARACTERS);

/**
 * @this {any}
 * @param {string} key
 * @param {unknown} value
 */
function withoutBytes(key, value) {
  return isBytes(this[key]) ? `<${this[key].byteLength} bytes>` : value;
}

/** @param {unknown} value */
function quoteArgument(value) {
  if (isBytes(value)) {
    const text = shorten(String(bufferOf(value)).match(TEXT_IN_BYTES)?.join(' ') ?? '');
    return `<${value.byteLength} bytes${text && `: ${text}`}>`;
  }
  return shorten(typeof value === 'string' ? value : String(JSON.stringify(value, withoutBytes)));
}

/** @param {import('../../public.js').WireMessage} message */
export function quoteMessage({ event, args }) {
  const quotes = args.slice(0, MOST_ARGUMENTS).map(quoteArgument);
  const list = [...quotes, ...(args.length > MOST_ARGUMENTS ? ['…'] : [])].join(', ');
  return printable(event === '' ? list : `${shorten(String(event))}(${list})`);
}
