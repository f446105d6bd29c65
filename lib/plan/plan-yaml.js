/** A plan's YAML or JSON, with every value as it was typed. Messages give a line and never its text. */
import { LineCounter, isAlias, isMap, isPair, isScalar, isSeq, parseDocument, visit } from 'yaml';
import { UsageError } from '../base/errors.js';
import { findOption } from './options.js';

const QUOTE = "put the value in 'single quotes'";
const SYNTAX_REMEDIES = new Map([
  ['DUPLICATE_KEY', 'a key is there twice; remove one, or make a list of its values'],
  ['TAB_AS_INDENT', 'it is indented with a tab; use spaces'],
  ['MULTIPLE_DOCS', 'a second document starts here; keep one plan in a file'],
  ['BAD_DQ_ESCAPE', `a backslash in double quotes starts an escape; ${QUOTE}`],
]);
/** A web page gives these for spaces, and YAML reads one that indents a line, or follows its key, as a letter. */
const NO_BREAK_SPACE = /^[ -]*(?:[\w.-]+:)?\u00a0/m;
const NULL = /^(null|Null|NULL|~)$/;
/** 1,200 and 0,5% are one number to some people, and a list of two to others. */
const NUMBER_WITH_COMMA = /^(\d{1,2},\d{3}\s*[a-z/]*|0,\d+\s*%)$/i;

/**
 * @param {string} text
 * @param {string} path
 * @returns {{ options: Record<string, unknown>, lines: Map<string, number> }} with the line of each key
 */
export function parsePlan(text, path) {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => lineCounter.linePos(offset).line;
  // The failsafe schema makes text of every value, so that 007 stays 007.
  const document = parseDocument(text, {
    schema: 'failsafe',
    lineCounter,
    prettyErrors: false,
    logLevel: 'error',
  });
  const stranger = /^\s*(\/\/|\/\*|```)/.exec(text);
  if (stranger)
    throw new UsageError(`${path} starts with ${stranger[1]}; remove that line, or make it a comment with #`);
  const pasted = NO_BREAK_SPACE.exec(text);
  if (pasted)
    throw new UsageError(
      `${path}, line ${lineAt(pasted.index)} has a no-break space; type a plain space there`,
    );
  const [error] = document.errors;
  if (error) {
    const remedy =
      SYNTAX_REMEDIES.get(error.code) ??
      `check its indentation, brackets and quotes, and if a value holds ": " or starts with a symbol, ${QUOTE}`;
    throw new UsageError(`${path}, line ${lineAt(error.pos[0])} is not valid YAML or JSON: ${remedy}`);
  }
  const { contents } = document;
  if (!isMap(contents))
    throw new UsageError(`${path} holds no options; write one a line, such as "no-of-connection: 700"`);
  contents.items = contents.items.filter(({ value }) => !isNull(value));

  const aliased = new Set();
  visit(document, { Alias: (_, alias) => void aliased.add(alias.source) });
  visit(document, (place, /** @type {any} */ node, parents) => {
    const fault = findFault(node, place, parents, document, aliased);
    if (fault) throw new UsageError(`${path}, line ${lineAt((node.key ?? node).range?.[0])}: ${fault}`);
    // The line break that ends a block of text is no part of the value.
    if (isScalar(node) && node.type?.startsWith('BLOCK')) node.value = String(node.value).replace(/\n$/, '');
  });
  const lines = new Map(contents.items.map(({ key }) => [String(key), lineAt(key?.range[0])]));
  try {
    return { options: document.toJS(), lines };
  } catch {
    throw new UsageError(`${path} has too many aliases; write the values out`);
  }
}

/** @param {unknown} node */
const isNull = (node) =>
  isScalar(node) && node.type === 'PLAIN' && NULL.test(String(node.value)) && !node.tag && !node.anchor;

/**
 * Why YAML would change or swallow what was typed here, if it would.
 * @param {any} node
 * @param {unknown} place `key`, `value`, or an index in a list
 * @param {readonly unknown[]} parents the document, its map, the option's pair, and so on down
 * @param {import('yaml').Document} document
 * @param {Set<string>} aliased
 */
function findFault(node, place, parents, document, aliased) {
  if (!node) return null;
  if (isPair(node))
    return (
      node.value === null && `a key has no value; give it one, or if a comma cut a value in two, ${QUOTE}`
    );
  if (isAlias(node))
    return !node.resolve(document) && `YAML takes a word that starts with * for an alias; ${QUOTE}`;
  if (node.anchor && !aliased.has(node.anchor)) return `YAML drops a word that starts with &; ${QUOTE}`;
  if (node.tag && node.tag !== 'tag:yaml.org,2002:str')
    return `YAML drops a word that starts with !; ${QUOTE}`;
  if (place === 'key') return !isScalar(node) && `YAML takes this for a list or a map; ${QUOTE}`;

  const option = isPair(parents[2]) ? findOption(String(parents[2].key)) : undefined;
  const isInner = parents.length > 3;
  if (isSeq(node)) return option?.redact && !option.kind && `YAML takes this for a list; ${QUOTE}`;
  if (!isScalar(node)) return null;
  if (isNull(node)) return `YAML takes this for no value; remove it, or ${QUOTE}`;
  if (node.type === 'PLAIN' && isInner && node.value === '')
    return `a value is missing; if it starts with #, ${QUOTE}`;
  if (node.type === 'PLAIN' && option?.redact && /^\S/.test(node.comment ?? ''))
    return `YAML drops what follows " #"; ${QUOTE}, or start the comment with "# "`;
  return (
    option?.kind === 'sweep' &&
    !isInner &&
    NUMBER_WITH_COMMA.test(String(node.value)) &&
    'this could be one number or a list of two; write a number without a comma, or a list in [brackets]'
  );
}
