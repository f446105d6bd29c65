/** A heap does not say who added an entry, so the server's source is searched for the calls that can have. */
import { readFileSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { createFrameReader } from '../profile/owners.js';

/** @typedef {import('./graph.js').Position} Position */
/** @typedef {import('./census.js').Holder} Holder */

const MOST_PLACES = 4;
const LARGEST_SOURCE_BYTES = 20e6;

/** @param {string} text */
const literal = (text) =>
  text.replace(/[^\w]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

/**
 * @param {string} source
 * @param {Pick<Holder, 'kind' | 'name' | 'event' | 'position'>} holder
 * @returns {Omit<Position, 'url'>[]} the calls that add to it; of a listener or a timer, the one for its function
 */
export function findAdditions(source, { kind, name, event, position }) {
  const inner = String.raw`(?:\.get\([^\n;]{0,80}?\)|\[[^\n;]{0,80}?\])`;
  const pattern =
    kind === 'listener'
      ? String.raw`\.(?:on|once|addListener|addEventListener|prepend(?:Once)?Listener)\(`
      : kind === 'timer'
        ? String.raw`\b${name}\(`
        : String.raw`(?<![\w$])${literal(name)}(?:${inner}?\s*\??\.(?:set|add|push|unshift)\(|\[[^\n;]{1,80}?\]\s*(?:\?\?|\|\|)?=(?!=))`;
  const starts = [0, ...[...source.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const locate = (/** @type {number} */ offset) => {
    const lineNumber = starts.findLastIndex((start) => start <= offset);
    return { lineNumber, columnNumber: offset - starts[lineNumber] };
  };
  const calls = [...source.matchAll(new RegExp(pattern, 'g'))]
    .map(({ index }) => index)
    .filter((index) => !/^\s*(\/\/|\/?\*)/.test(source.slice(source.lastIndexOf('\n', index) + 1, index)));
  if (!position) return calls.map(locate);

  const offset = starts[position.lineNumber] + position.columnNumber;
  const head = source.slice(Math.max(0, offset - 200), offset);
  // The function is written in the call, or else it has a name that the call passes.
  const around = calls.findLast(
    (call) =>
      call < offset &&
      /^[^(]*\((?:[^(),;]*,)?[\s\w$]*$/.test(source.slice(call, Math.min(offset, call + 300))) &&
      offset - call < 300,
  );
  const [, passed] = /([\w$]+)\s*(?:=\s*(?:async\s*)?(?:function\s*)?)?$/.exec(head) ?? [];
  const passing = calls.filter(
    (call) =>
      passed &&
      new RegExp(String.raw`^[^;\n]*[(,.\s]${literal(passed)}\b`).test(source.slice(call, call + 300)),
  );
  const forEvent = passing.filter(
    (call) =>
      event &&
      source
        .slice(call, call + 300)
        .split('\n')[0]
        .includes(event),
  );
  return (around === undefined ? (forEvent.length > 0 ? forEvent : passing) : [around]).map(locate);
}

/** @param {string} url */
function readSource(url) {
  try {
    const path = url.startsWith('file:') ? fileURLToPath(url) : url;
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LARGEST_SOURCE_BYTES ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/**
 * @param {Holder} holder
 * @param {string[]} scripts
 * @param {string} cwd the server's
 * @returns {{ file: string, line: number }[]} for a listener or a timer whose call is not found, its function's start
 */
export function placeHolder(holder, scripts, cwd) {
  const readFrame = createFrameReader(cwd);
  const { position } = holder;
  const urls = position
    ? [position.url]
    : scripts.filter((url) => !/^node:|[\\/]node_modules[\\/]/.test(url));
  const found = urls.flatMap((url) =>
    findAdditions(readSource(url), holder).map((call) => ({ ...call, url })),
  );
  return (found.length === 0 && position ? [position] : found)
    .map((each) => readFrame({ ...each, functionName: '' }))
    .flatMap(({ file, line, kind }) => (file && line && (position || kind === 'own') ? { file, line } : []))
    .slice(0, MOST_PLACES);
}
