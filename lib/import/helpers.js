// What the other modules of a recorded test share. Nothing here depends on the recording.
import { createHash, randomUUID } from 'node:crypto';

/** @type {Record<string, string>} */
const ALPHABETS = {
  '#': '0123456789',
  '%': '0123456789abcdef',
  '*': 'abcdefghijklmnopqrstuvwxyz',
  '^': 'ABCDEFGHIJKLMNOPQRSTUVWXYZ',
};
const REFUSAL = /err(or)?\b|denied|refus|reject|unauthori|forbidden|invalid|full\b|fail/i;

/**
 * Makes a new value: # is a digit, % a hex digit, * a letter and ^ a capital. One seed always gives the same.
 * @param {string} mask
 * @param {string} [seed]
 */
export function like(mask, seed = randomUUID()) {
  const bytes = createHash('shake256', { outputLength: mask.length }).update(seed).digest();
  return mask.replace(/[#%*^]/g, (sign, at) => ALPHABETS[sign][bytes[at] % ALPHABETS[sign].length]);
}

/**
 * Everything at a path. `*` is each item, `*keys` each key, and `*json` and `*split` open a text.
 * @param {any} value
 * @param {(string | number)[]} path
 * @returns {any[]}
 */
export function pick(value, ...path) {
  if (value === undefined || value === null) return [];
  if (path.length === 0) return [value];
  const [step, ...rest] = path;
  if (step === '*') return Object.values(value).flatMap((each) => pick(each, ...rest));
  if (step === '*keys') return Object.keys(value);
  if (String(step).startsWith('*split')) return pick(String(value).split(String(step).slice(6)), ...rest);
  if (step !== '*json') return pick(value[step], ...rest);
  try {
    return pick(
      JSON.parse(
        String(value)
          .slice(String(value).search(/\{"|\["|\[\{/))
          .replace(/[^\]}]$/, ''),
      ),
      ...rest,
    );
  } catch {
    return [];
  }
}

/** @type {(text: unknown, before: string, after: string) => string | undefined} */
export function between(text, before, after) {
  const start = String(text).indexOf(before);
  const rest = String(text).slice(start + before.length);
  return start < 0 ? undefined : after ? rest.split(after, 1)[0] : rest;
}

/** @type {(text: string, mark?: Buffer | string) => string} the mark takes the place of its end, if it is long enough */
export function markText(text, mark) {
  if (!mark) return text;
  if (/^(a=)?candidate:/.test(text)) return `${text} x-mark ${mark}`;
  const kept = text.length - mark.length - 1;
  return `${kept >= 8 ? text.slice(0, kept).replace(/[\ud800-\udbff]$/, ' ') : text} ${mark}`;
}

/** @type {(sdp: string, mark?: Buffer | string) => string} a session description may have lines that nobody knows */
export const markSdp = (sdp, mark) => (mark ? `${sdp.trimEnd()}\r\na=x-mark:${mark}\r\n` : sdp);

/** @type {(bytes: Buffer, mark?: Buffer) => Buffer} the mark takes the place of the last ones */
export const markBytes = (bytes, mark) =>
  mark ? Buffer.concat([bytes.subarray(0, Math.max(4, bytes.length - mark.length)), mark]) : bytes;

/** @type {(connection: any, payloads: unknown[]) => string[]} */
export const stampsIn = (connection, payloads) =>
  payloads
    .filter((payload) => typeof payload === 'string' || Buffer.isBuffer(payload))
    .flatMap((payload) => connection.findStamps(payload).map((/** @type {any} */ { stamp }) => stamp));

/** @param {string} text in base64, or a data URL */
export const bytesOf = (text) => Buffer.from(text.slice(text.indexOf(',') + 1), 'base64');

/** @param {{ event?: string, args: any[] }} message @returns {boolean} whether the server says no with it */
export function isRefusal({ event = '', args: [first] }) {
  const names = [event, first?.type, first?.op, first?.event, first?.status];
  return (
    names.some((name) => REFUSAL.test(name ?? '')) ||
    Boolean(first?.error) ||
    [first, first?.ok, first?.success].includes(false)
  );
}

/** @param {{ event?: string, args: any[] }} message */
export const wordsIn = ({ event = '', args }) => `${event} ${JSON.stringify(args)}`.trim().slice(0, 200);

/** @type {Map<string, Promise<any>>} */
const opened = new Map();

/**
 * The server's name for one of the plan's rooms. Whoever asks first opens it, and the others wait for that.
 * @param {string} room
 * @param {() => Promise<unknown>} open
 * @param {unknown} [refused] a name that the server no longer knows
 */
export function nameOfRoom(room, open, refused) {
  const known = Promise.resolve(opened.get(room)).catch(() => {});
  opened.set(
    room,
    known.then((name) => (name && name !== refused ? name : open())),
  );
  return opened.get(room);
}

/** @param {Record<string, string>} fields @returns {string} a form's body, whose boundary is `form-field` */
export const multipart = (fields) =>
  `${Object.entries(fields)
    .map(
      ([name, value]) => `--form-field\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`,
    )
    .join('')}--form-field--\r\n`;
