/**
 * What a server said most, and what it warned of. While it runs, its output is only searched for warnings and put
 * aside. The lines are counted and scrubbed when its trial has ended.
 */
import { stripVTControlCharacters } from 'node:util';
import { seededRandom } from '../base/random.js';

/** @typedef {{ text: string, atMs: number, lot: number }} Piece whole lines that came together */
/** @typedef {{ first: string, parts: string[], varying: Set<string>, count: number, lastMs: number }} Group */
/**
 * @typedef {object} Moments of a trial, by `performance.now()`
 * @property {number} [loadMs] when the first client set out
 * @property {number} [failureMs] when the first thing that failed began
 * @property {number} [endMs] before the clients left
 */

const KEPT_CHARACTERS = 2e6;
/** What a piece costs to keep, beside its text. */
const PIECE_CHARACTERS = 50;
const MOST_QUOTES = 5;
const CHARACTERS = { compared: 600, quoted: 200 };
/** A runtime's warning or error, or a logger's level in capitals, in JSON or in logfmt. */
const WARNING =
  /(?:Warning|Error|Exception):|WARN|ERROR|FATAL|level"?[:=]"?(?:warn|error|fatal|[456]0\b)|(?:warn|warning|error):/g;
/** A stack's frames, Node's advice after a warning, and the brackets of an object that takes several lines. */
const FILLER = /^\s+at |^\(Use `node |^[^\p{L}]*$/u;
const PART = /([\w+/=-]{40,}|[\w-]+(?:[.:,]\d+)*)/;
const ID_LENGTH = 16;

/** A random id without a digit has far more capitals than a name in camel case. */
const isId = (/** @type {string} */ part) =>
  part.length >= ID_LENGTH &&
  (/\d/.test(part) || (/[a-z]/.test(part) && part.replace(/[^A-Z]/g, '').length >= part.length / 4));

/** Pieces of a text of any length. Past its size it keeps an even, random share of them. */
class Sample {
  /** @type {Piece[]} */
  pieces = [];
  share = 1;
  #characters = 0;
  #random = seededRandom(1, 0);

  /** @type {(text: string, atMs: number) => void} */
  add(text, atMs) {
    const lot = this.#random();
    if (!text || lot >= this.share) return;
    // A copy, since a slice would keep all that it was cut from.
    this.pieces.push({ text: String(Buffer.from(text)), atMs, lot });
    this.#characters += text.length + PIECE_CHARACTERS;
    if (this.#characters <= KEPT_CHARACTERS) return;
    this.share /= 2;
    this.pieces = this.pieces.filter((piece) => piece.lot < this.share);
    this.#characters = this.pieces.reduce((sum, piece) => sum + piece.text.length + PIECE_CHARACTERS, 0);
  }
}

export class LogDigest {
  #warnings = new Sample();
  #rest = new Sample();

  /**
   * Warnings are kept apart, so that a flood of other lines does not crowd out a single one.
   * @param {string} text whole lines
   * @param {number} [atMs]
   */
  add(text, atMs = performance.now()) {
    let [warnings, rest, from] = ['', '', 0];
    for (WARNING.lastIndex = 0; WARNING.test(text); WARNING.lastIndex = from) {
      const start = text.lastIndexOf('\n', WARNING.lastIndex - 1) + 1;
      rest += text.slice(from, start);
      from = text.indexOf('\n', start) + 1 || text.length;
      warnings += text.slice(start, from);
    }
    this.#warnings.add(warnings, atMs);
    this.#rest.add(rest + text.slice(from), atMs);
  }

  /**
   * @param {(text: string) => string} scrub
   * @param {Moments} moments
   * @returns {import('../record/schema.js').Entry<'log'> | null} null if there is nothing to quote
   */
  finish(scrub, { loadMs = -Infinity, failureMs = Infinity, endMs = Infinity }) {
    const since = (/** @type {number} */ fromMs) =>
      groupLines(this.#rest.pieces.filter(({ atMs }) => atMs >= fromMs && atMs <= endMs));
    const late = since(Math.max(loadMs, failureMs));
    /** @type {(group: Group, sample: Sample) => { text: string, count: number, isEstimate: boolean }} */
    const quote = (group, { share }) => ({
      text: quoteGroup(group, scrub),
      count: group.count / share,
      isEstimate: share < 1,
    });
    const isUnderLoad = (/** @type {Group} */ { lastMs }) => lastMs >= loadMs;
    const warnings = groupLines(this.#warnings.pieces)
      .sort((a, b) => Number(isUnderLoad(b)) - Number(isUnderLoad(a)))
      .slice(0, MOST_QUOTES)
      .map((group) => ({ ...quote(group, this.#warnings), isUnderLoad: isUnderLoad(group) }));
    const lines = (late.length > 0 ? late : since(loadMs))
      .slice(0, MOST_QUOTES)
      .map((group) => quote(group, this.#rest));
    return warnings.length + lines.length > 0 ? { warnings, lines, isSinceFailures: late.length > 0 } : null;
  }
}

/**
 * Lines that differ only in numbers and ids are one.
 * @param {Piece[]} pieces
 * @returns {Group[]} the commonest first
 */
function groupLines(pieces) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  for (const { text, atMs } of pieces) {
    for (const line of text.split('\n')) {
      const start = stripVTControlCharacters(line.slice(0, CHARACTERS.compared));
      if (FILLER.test(start)) continue;
      // The last part of a line that was cut may be a piece of a word.
      const parts = start.split(PART).slice(0, line.length > CHARACTERS.compared ? -2 : undefined);
      const shape = parts
        .map((part) => (/\d/.test(part) || isId(part) ? '#' : part))
        .join('')
        .slice(0, CHARACTERS.quoted);
      const group = groups.get(shape) ?? { first: line, parts, varying: new Set(), count: 0, lastMs: 0 };
      groups.set(shape, group);
      group.count++;
      group.lastMs = atMs;
      for (const [at, part] of group.parts.entries())
        if (part !== parts[at] && /\d/.test(part)) group.varying.add(part);
    }
  }
  return [...groups.values()].sort((a, b) => b.count - a.count);
}

/**
 * Its first line, with # for each number that varies. An id may be a secret that nobody declared, so none is shown.
 * @param {Group} group
 * @param {(text: string) => string} scrub it gets the whole line, since a cut could hide a secret from it
 */
function quoteGroup({ first, varying }, scrub) {
  const text = scrub(stripVTControlCharacters(first))
    .trim()
    .split(PART)
    .map((part) => (varying.has(part) || isId(part) ? '#' : part))
    .join('');
  return text.length > CHARACTERS.quoted ? `${text.slice(0, CHARACTERS.quoted - 1)}…` : text;
}
