/** The `--users` file, as people and spreadsheets save it. Messages name lines and columns, never values. */
import { parse } from 'csv-parse/sync';
import { UsageError } from '../base/errors.js';
import { readTextFile } from './text-file.js';
import { didYouMean, parseHeader } from './values.js';

/** @typedef {import('../public.js').Identity} Identity */
/** @typedef {{ part: 'username' | 'credential' | 'headers' | 'auth' | 'query', key: string } | null} Column */

const MAX_USERS_BYTES = 256e6;
const MAX_LINES_ABOVE_HEADER = 50;
const MAX_RULE_LENGTH = 500;
const PARTS = /** @type {const} */ ({
  credential: 'credential',
  header: 'headers',
  auth: 'auth',
  query: 'query',
});
const USERNAME = /^user[ _-]?name$/i;
/** A line drawn under the header, as in a Markdown table. */
const RULE = /^[\s|:+,;=-]*[-=]{3}[\s|:+,;=-]*$|^(\s*\|\s*:?-+:?)+\s*\|\s*$/;
/** What surrounds a block of code in Markdown. */
const FENCE = /^\s*```\w*\s*$/;
const NOTE = /^\s*(#|\/\/ )/;
/** What a spreadsheet leaves of a long number, or of text that it took for a formula. */
const MANGLED = /^(\d[.,]\d+E\+\d\d|#(N\/A|NAME\?|VALUE!|REF!))$/;
const KEYED = /^(credential|header|auth|query)s?\s*\.\s*(.+)$/i;

/**
 * @param {string} path
 * @param {(notice: string) => void} notify
 * @returns {Identity[]}
 */
export function readIdentities(path, notify) {
  const lines = readTextFile(path, MAX_USERS_BYTES).split(/\r\n|\r|\n/);
  const { delimiter, names, at } = findHeader(lines, path);
  const columns = names.map((name) => readColumn(name, path, notify));
  const keys = columns.map((column) => column && `${column.part}.${column.key}`);
  const twice = keys.findIndex((key, index) => key && keys.indexOf(key) !== index);
  if (twice >= 0) throw new UsageError(`${path} has the column "${names[twice]}" twice; remove one`);

  const sent = columns.filter(Boolean).length;
  /** @type {Identity[]} */
  const identities = [];
  try {
    parse(lines.slice(at + 1).join('\n'), {
      ...csvOptions(delimiter),
      on_record: (/** @type {string[]} */ cells, { lines: line }) => {
        const first = at + line - (cells.join('').split('\n').length - 1);
        const where = `${path}, line ${first + 1}`;
        if (lines[first].length < MAX_RULE_LENGTH && RULE.test(lines[first])) return null;
        if (FENCE.test(lines[first])) return null;
        if (NOTE.test(lines[first]))
          throw new UsageError(
            `${where} looks like a note; remove it, or quote its first cell if it is a value`,
          );
        if (cells.some((cell) => cell.includes('\n') && cell.split(delimiter).length >= sent))
          throw new UsageError(
            `${where}: a quote there runs on into the next row; close it, or write a plain quote as "" inside quotes`,
          );
        if (cells.slice(names.length).some(Boolean)) {
          throw new UsageError(
            `${where} has more cells than the header; quote a value that holds "${delimiter}"`,
          );
        }
        if (cells.length === 1 && cells[0] && sent > 1) {
          throw new UsageError(
            `${where} has no "${delimiter}" in it; remove it if it is a note, or give it all its cells`,
          );
        }
        const isHeaderAgain = names.length > 1 && names.every((name, index) => name === cells[index]?.trim());
        if (cells.some(Boolean) && !isHeaderAgain) identities.push(readRow(cells, columns, where));
        return null;
      },
    });
  } catch (/** @type {any} */ error) {
    if (error instanceof UsageError) throw error;
    throw new UsageError(
      `${path}, line ${at + 1 + error.lines}: a quote is misplaced or never closed; mend it`,
    );
  }
  return identities;
}

/** @param {string} delimiter */
function csvOptions(delimiter) {
  return { delimiter, record_delimiter: '\n', trim: true, relax_column_count: true, relax_quotes: true };
}

/**
 * The first line that names a column of ours, split by the separator that finds most of them.
 * @param {string[]} lines
 * @param {string} path
 */
function findHeader(lines, path) {
  const isKnown = (/** @type {string} */ name) =>
    USERNAME.test(name) || (KEYED.test(name) && !/[,;\t|]/.test(name));
  for (const [at, line] of lines.slice(0, MAX_LINES_ABOVE_HEADER).entries()) {
    if (NOTE.test(line)) continue;
    const [best] = [',', ';', '\t', '|']
      .map((delimiter) => {
        const [cells = []] = parse(line, { ...csvOptions(delimiter), skip_records_with_error: true });
        const names = cells.map((cell) => cell.trim());
        return { delimiter, names, at, known: names.filter(isKnown).length };
      })
      .sort((a, b) => b.known - a.known);
    if (best.known > 0) return best;
  }
  throw new UsageError(`${path} has no header row; start it with one such as "username,credential.token"`);
}

/**
 * @param {string} name
 * @param {string} path
 * @param {(notice: string) => void} notify
 * @returns {Column} null for a column that is not sent
 */
function readColumn(name, path, notify) {
  if (USERNAME.test(name)) return { part: 'username', key: '' };
  const [, prefix, typedKey] = KEYED.exec(name) ?? [];
  if (prefix) {
    const part = PARTS[/** @type {keyof PARTS} */ (prefix.toLowerCase())];
    // Keys are case-sensitive, but "CREDENTIAL.TOKEN" and "Credential.Token" are a heading's capitals.
    const isHeading = prefix !== prefix.toLowerCase() && /^([^a-z]+|[A-Z][^A-Z]*)$/.test(typedKey);
    const key = isHeading || part === 'headers' ? typedKey.toLowerCase() : typedKey;
    if (part === 'headers' && !isHeader(key, '')) {
      throw new UsageError(
        `${path}: the column "${name}" names no valid header; use only letters, digits and - after the dot`,
      );
    }
    if (isHeading && part !== 'headers') notify(`${path}: reading the column "${name}" as ${part}.${key}.`);
    return { part, key };
  }
  if (/^\w+\.\w/.test(name)) {
    const remedy = didYouMean(name.split('.')[0].toLowerCase(), Object.keys(PARTS));
    throw new UsageError(`${path}: the column "${name}" starts with an unknown word; ${remedy}`);
  }
  if (name) notify(`${path}: the column "${name}" is not sent. Call it credential.${name} if it should be.`);
  return null;
}

/**
 * @param {string[]} cells
 * @param {Column[]} columns
 * @param {string} where
 */
function readRow(cells, columns, where) {
  /** @type {Identity} */
  const identity = {};
  for (const [index, column] of columns.entries()) {
    const value = cells[index];
    if (!column) continue;
    if (MANGLED.test(value))
      throw new UsageError(
        `${where}: a spreadsheet has changed column ${index + 1}; format it as text, and enter it again`,
      );
    if (column.part === 'username') {
      if (!/^.{1,64}$/.test(value ?? '')) {
        throw new UsageError(
          `${where}: a username takes 1 to 64 characters on one line; mend or remove the row`,
        );
      }
      identity.username = value;
    } else if (value) {
      if (column.part === 'headers' && !isHeader(column.key, value))
        throw new UsageError(
          `${where}: header.${column.key} is not a valid header; keep it on one line, in ASCII`,
        );
      identity[column.part] = { ...identity[column.part], [column.key]: value };
    }
  }
  return identity;
}

/**
 * @param {string} name
 * @param {string} value
 */
function isHeader(name, value) {
  try {
    return parseHeader(`${name}: ${value}`)[0] === name;
  } catch {
    return false;
  }
}
