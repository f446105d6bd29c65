/** Parsers from what people type to plain values. Each throws a UsageError that says what would do. */
import { isIP } from 'node:net';
import { closest, distance } from 'fastest-levenshtein';
import { UsageError } from '../base/errors.js';

const MS_PER_UNIT = new Map(
  Object.entries({ us: 0.001, ms: 1, s: 1e3, sec: 1e3, m: 6e4, min: 6e4, h: 36e5 }),
);
const BYTES_PER_UNIT = new Map(
  Object.entries({ '': 1, b: 1, kb: 1e3, mb: 1e6, gb: 1e9, kib: 2 ** 10, mib: 2 ** 20, gib: 2 ** 30 }),
);
export const MAX_CLIENTS = 1_000_000;
export const MAX_DURATION_MS = 24 * 36e5;
const MAX_PAYLOAD_BYTES = 2 ** 20;

/**
 * @param {string} wanted
 * @returns {never}
 */
function expected(wanted) {
  throw new UsageError(`expected ${wanted}`);
}

/**
 * @param {string} text
 * @returns {[number, string]} the amount (NaN when there is none) and its unit
 */
function splitUnit(text) {
  const match = /^((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)\s*([a-z%/]*)$/i.exec(text.trim());
  return match ? [Number(match[1]), match[2]] : [NaN, ''];
}

/**
 * The remedy for a name that is not among `names`.
 * @param {string} name
 * @param {string[]} names
 * @param {string} [otherwise] the remedy when none of them is close
 */
export function didYouMean(name, names, otherwise) {
  const nearest = closest(name.slice(0, 100), names);
  const isClose = distance(name.slice(0, 100), nearest) <= Math.max(2, nearest.length / 3);
  if (!isClose && otherwise) return otherwise;
  return isClose || names.length > 12 ? `did you mean ${nearest}?` : `use one of ${names.join(', ')}`;
}

/**
 * @param {number} min
 * @param {number} max
 */
export function wholeNumber(min, max) {
  return (/** @type {string} */ text) => {
    const value = /^\d+(\.0|(\.\d+)?e\+?\d+)?$/i.test(text.trim()) ? Number(text) : NaN;
    return Number.isInteger(value) && value >= min && value <= max
      ? value
      : expected(`a whole number from ${min} to ${max}`);
  };
}

/** @param {string[]} names */
export function oneOf(...names) {
  return (/** @type {string} */ text) => {
    const name = text.trim().toLowerCase();
    return names.includes(name) ? name : expected(`one of ${names.join(', ')}`);
  };
}

/** @param {string} text */
export function parseBoolean(text) {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : expected('true or false');
}

/** @param {string} text */
export function parseRate(text) {
  const [amount, unit] = splitUnit(text);
  const isRate = amount >= 0.001 && amount <= 100_000 && (unit === '' || unit === '/s');
  return isRate ? amount : expected('a number per second, from 0.001 to 100000');
}

/** @param {string} text */
export function parseDuration(text) {
  const [amount, unit] = splitUnit(text);
  const ms = amount === 0 && unit === '' ? 0 : amount * (MS_PER_UNIT.get(unit.toLowerCase()) ?? NaN);
  return ms <= MAX_DURATION_MS ? ms : expected('a duration with a unit, such as 250ms, 30s or 2m, up to 24h');
}

/** @param {string} text */
export function parsePositiveDuration(text) {
  const ms = parseDuration(text);
  return ms >= 1 ? ms : expected('a duration of at least 1ms');
}

/** @param {string} text */
export function parseSize(text) {
  const [amount, unit] = splitUnit(text);
  const bytes = Math.round(amount * (BYTES_PER_UNIT.get(unit.toLowerCase()) ?? NaN));
  return bytes >= 1 && Number.isSafeInteger(bytes) ? bytes : expected('a size such as 10B, 64KiB or 1MB');
}

/** @param {string} text */
export function parseMessageSize(text) {
  const bytes = parseSize(text);
  return bytes <= MAX_PAYLOAD_BYTES ? bytes : expected('a size from 1B to 1MiB');
}

/**
 * @param {string} text one size, a range to draw from such as `1B..64KiB`, or `random`
 * @returns {number | [number, number]}
 */
export function parsePayload(text) {
  if (text.toLowerCase() === 'random') return [1, 64 * 1024];
  const sizes = text.split(/\.\.|-/).map(parseMessageSize);
  if (sizes.length === 1) return sizes[0];
  return sizes.length === 2 && sizes[0] <= sizes[1]
    ? [sizes[0], sizes[1]]
    : expected('a range such as 1B..64KiB');
}

/** @param {string} text */
export function parseShare(text) {
  const [amount, unit] = splitUnit(text);
  if (unit === '%' && amount <= 100) return amount / 100;
  // A bare 1 could be 1% or all.
  return unit === '' && amount < 1 ? amount : expected('a percentage such as 1%, or a fraction such as 0.01');
}

/**
 * @param {string} text
 * @returns {number} bytes a second
 */
export function parseBandwidth(text) {
  const [amount, unit] = splitUnit(text);
  const bits = /^([kKmMgG]?)(?:[bB]its?(?:\/s)?|bps|b\/s)$/.exec(unit);
  const bytes = /^([kKmMgG]i?)?B(?:ps|\/s)?$/.exec(unit);
  const prefix = (bits ?? bytes)?.[1] ?? '';
  const perUnit = bits || bytes ? Number(BYTES_PER_UNIT.get(`${prefix.toLowerCase()}b`)) : NaN;
  const rate = (amount * perUnit) / (bits ? 8 : 1);
  return rate >= 1000 ? rate : expected('a rate such as 10Mbit or 1MB/s, of at least 8kbit');
}

/**
 * Takes a URL as people type it: with no scheme, with a WebSocket one, or as a bare port.
 * @param {string} text
 */
export function parseUrl(text) {
  const typed = text
    .trim()
    .replace(/^:?(\d+)$/, '127.0.0.1:$1')
    .replace(/^ws(s?):\/\//i, 'http$1://');
  const scheme = /^[^/]*:443(\/|$)/.test(typed) ? 'https' : 'http';
  const whole = typed.includes('://') ? typed : `${scheme}://${typed}`;
  if (URL.canParse(whole) && /^https?:/i.test(whole)) return new URL(whole).href;
  return expected('a URL such as https://example.com, localhost:8080 or http://[::1]:8080');
}

/** @param {string} text */
export function parseProxy(text) {
  const whole = text.includes('://') ? text : `http://${text}`;
  const url = URL.canParse(whole) ? new URL(whole) : null;
  return url && /^https?:$/.test(url.protocol) && url.pathname === '/' && !url.search && !url.hash
    ? url.href
    : expected('an HTTP proxy such as http://name:password@host:3128, with the password percent-encoded');
}

/** @param {string} text */
export function parseRedisUrl(text) {
  const whole = text.includes('://') ? text : `redis://${text}`;
  const isUrl = URL.canParse(whole) && /^rediss?:/.test(whole) && !/%(?![0-9a-f]{2})/i.test(whole);
  return isUrl
    ? whole
    : expected('a URL such as redis://:password@host:6379, with the password percent-encoded');
}

/** @param {string} text */
export function parseAddress(text) {
  if (text === 'localhost') return '127.0.0.1';
  return isIP(text) ? text : expected('an IP address of this machine');
}

/**
 * @param {string} text true or false, a port, or an address and a port
 * @returns {{ host: string, port: number } | null} port 0 is any free one
 */
export function parseListener(text) {
  if (/^(false|no|off)$/i.test(text)) return null;
  const [, address = '127.0.0.1', port] =
    /^(?:\[?(.+?)\]?:)?(\d+)$/.exec(/^(true|yes|on)$/i.test(text) ? '0' : text) ?? [];
  if (!port) expected('a port, or an address and a port such as 0.0.0.0:9465');
  return { host: parseAddress(address), port: wholeNumber(0, 65535)(port) };
}

/** @param {string} text an application or room name, in the alphabet that EasyRTC allows */
export function parseName(text) {
  return /^[\w.-]{1,32}$/.test(text) ? text : expected('1 to 32 letters, digits or _ . -');
}

/** @param {string} text */
export function parsePath(text) {
  return /^[^\s?#,]*$/.test(text) ? `/${text.replace(/^\/+|\/+$/g, '')}` : expected('a path such as /signal');
}

/**
 * @param {string} text
 * @returns {[string, string]}
 */
export function parsePair(text) {
  // A bare base64 secret ends in "=" too, and must not pass for a key.
  const match = /^([^=]+)=(?!=*$)(.*)$/s.exec(text);
  return match ? [match[1].trim(), match[2]] : expected('KEY=VALUE');
}

/**
 * @param {string} text
 * @returns {[string, string]}
 */
export function parseHeader(text) {
  const match = /^([\w!#$%&'*+.^`|~-]+) *[:=]([\t\x20-\x7e]*)$/.exec(text.trim());
  return match ? [match[1].toLowerCase(), match[2].trim()] : expected('"Name: value" on one line, in ASCII');
}

/**
 * Splits `1,5,10` or `[1,5,10]`. Commas inside inner brackets stay.
 * @param {string} text
 */
export function splitList(text) {
  const inner = /^\[(.*)\]$/s.exec(text.trim())?.[1] ?? text;
  const items = inner.split(/,(?![^[]*\])/).map((item) => item.trim());
  if (items.some((item) => /^0\d\d$/.test(item)) && items.length > 1) {
    expected('numbers without thousands separators, since a comma starts the next value');
  }
  return items.includes('') ? expected('a value, or a list such as 1,5,10') : items;
}
