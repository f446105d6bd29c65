/** Writes values as JavaScript. All recorded text goes through `quote`, so it stays data. */
import * as helpers from './helpers.js';
import { wordsOf } from './leaves.js';

const WIDTH = 76;

/** @param {unknown} value a text becomes a string literal, and a number, a boolean or null stays as it is */
export function quote(value) {
  if (typeof value !== 'string') return String(JSON.stringify(value));
  const escaped = JSON.stringify(value)
    .slice(1, -1)
    .replace(/\\.|'/g, (part) => ({ '\\"': '"', "'": "\\'" })[part] ?? part);
  return `'${escaped.replace(/[\p{C}\u2028\u2029]/gu, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)}'`;
}

const isIdentifier = (/** @type {unknown} */ name) => /^[a-z_$][\w$]*$/i.test(String(name));

/** @param {string} name */
export const keyOf = (name) =>
  name === '__proto__' ? `[${quote(name)}]` : isIdentifier(name) ? name : quote(name);

/** @param {string} code */
export const indent = (code) => code.replace(/^(?=.)/gm, '  ');

/** @type {(brackets: string, items: string[], isTall?: boolean) => string} on one line if it fits */
export function list([open, close], items, isTall = false) {
  const line = items.join(', ');
  if (items.length === 0) return open + close;
  if (!isTall && line.length < WIDTH && !line.includes('\n'))
    return open === '{' ? `{ ${line} }` : open + line + close;
  if (!isTall && open === '[' && items.length === 1) return open + line + close;
  return `${open}\n${items.map((item) => `${indent(item)},\n`).join('')}${close}`;
}

/** @type {(head: string, lines: unknown[]) => string} lines that are not text are left out */
export const block = (head, lines) => `${head} {\n${indent(joinLines(lines))}\n}`;

/** @param {unknown[]} lines */
export const joinLines = (lines, separator = '\n') =>
  lines.filter((line) => typeof line === 'string' && line).join(separator);

/** @param {(string | { code: string })[]} parts @returns {string} one text made of them */
export function concat(parts) {
  const used = parts.filter((part) => part !== '');
  if (used.every((part) => typeof part === 'string')) return quote(used.join(''));
  const inside = (/** @type {string} */ text) => quote(text).slice(1, -1).replace(/[`$]/g, '\\$&');
  return `\`${used.map((part) => (typeof part === 'string' ? inside(part) : `\${${part.code}}`)).join('')}\``;
}

/** @type {(root: string, path: import('./leaves.js').Path) => string} the list of all that is there */
export const pickAll = (root, path) => `pick(${[root, ...path.map(quote)].join(', ')})`;

/** @type {typeof pickAll} the one value that is there */
export function access(root, path) {
  if (path.some((step) => String(step).startsWith('*'))) return `${pickAll(root, path)}[0]`;
  return (
    root +
    path
      .map((step, at) =>
        isIdentifier(step) ? `${at ? '?' : ''}.${step}` : `${at ? '?.' : ''}[${quote(step)}]`,
      )
      .join('')
  );
}

/** @type {(text: string, taken: Iterable<string>) => string} a name of letters and digits that is not taken */
export function nameFor(text, taken) {
  const words = [
    ...new Set(
      wordsOf(text)
        .replace(/^[\d ]+/, '')
        .trim()
        .split(' '),
    ),
  ].slice(0, 5);
  const stem =
    words.map((word, at) => (at ? word[0].toUpperCase() + word.slice(1) : word)).join('') || 'value';
  const names = new Set([...taken, ...Object.getOwnPropertyNames(Object.prototype)]);
  for (let count = 1; ; count++)
    if (!names.has(count > 1 ? stem + count : stem)) return count > 1 ? stem + count : stem;
}

/**
 * @param {string} comment
 * @param {unknown[]} sections
 * @param {string[]} [imports]
 * @returns {string} a whole module, with the imports that it needs
 */
export function moduleOf(comment, sections, imports = []) {
  const body = joinLines(sections, '\n\n');
  const used = Object.keys(helpers).filter((name) => new RegExp(`\\b${name}[()]`).test(body));
  const hasData = /\bDATA\[\d/.test(body);
  const head = [
    comment,
    hasData && "import { readFileSync } from 'node:fs';",
    used.length > 0 && `import { ${used.join(', ')} } from './helpers.mjs';`,
    ...imports,
    hasData && "\nconst DATA = JSON.parse(readFileSync(new URL('data.json', import.meta.url), 'utf8'));",
  ];
  return `${joinLines(head)}\n\n${body}\n`;
}
