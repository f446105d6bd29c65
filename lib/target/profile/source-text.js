/** What a profile leaves out and the source shows. It goes by layout, and so reads any language that compiles to JavaScript. */

const NAME = String.raw`[\p{L}_$#][\p{L}\d_$]*`;
/** What may stand between where a map points and a function's parameters. */
const OPENING = new RegExp(
  String.raw`^(?:(?:export|default|async|function|static)\b[\s*]*)*(?:${NAME}\s*(?=[(<]))?`,
  'u',
);
const ASSIGNED = new RegExp(
  String.raw`(${NAME})\s*(?::[^=]+=|[=:])\s*(?:async\s*)?(?:function[\s*]*)?\(?$`,
  'u',
);
const DECLARED = new RegExp(String.raw`(${NAME})\s*(?:<[^(]*>)?$`, 'u');
/** Minified code has no layout to go by. */
const LONGEST_LINE = 500;

/**
 * @param {string} line on which a function starts
 * @param {number} column
 * @param {boolean} isNamed V8 has a name for it. A compiler may have taken that away, but the function may have none.
 * @returns {string | undefined} the name that it is declared with or assigned to
 */
export function nameAt(line, column, isNamed) {
  if (line.length > LONGEST_LINE) return undefined;
  const head = line.slice(0, column) + OPENING.exec(line.slice(column))?.[0];
  const isDeclared = isNamed || /\bfunction[\s*]+\S+$/.test(head);
  const name = ASSIGNED.exec(head)?.[1] ?? (isDeclared ? DECLARED.exec(head)?.[1] : undefined);
  return name === 'async' || name === 'function' ? undefined : name;
}

/**
 * @param {string[]} lines
 * @param {number} start the line on which a function starts, from 1
 * @returns {number} its last line: the last before the indentation comes back
 */
export function endOfFunction(lines, start) {
  if (start > lines.length) return Infinity;
  const depth = lines[start - 1].search(/\S/);
  // A long list of parameters closes at the function's own depth.
  const after = lines.findIndex(
    (line, at) =>
      at >= start && /\S/.test(line) && line.search(/\S/) <= depth && !/^\s*(\).*)?[{>]\s*$/.test(line),
  );
  return after < 0 ? lines.length : after;
}

/**
 * @param {string[]} lines
 * @param {number} start of the caller, from 1
 * @param {string} callee
 * @returns {number | undefined} the caller's one line that names the callee; nothing if there are none or several
 */
export function lineOfCall(lines, start, callee) {
  const name = callee.replace(/.*[. ]/, '');
  const found = lines.slice(start - 1, endOfFunction(lines, start)).flatMap((line, at) =>
    line
      .replace(/(^|\s)\/\/.*/, '')
      .split(/[^\p{L}\d_$#]+/u)
      .includes(name)
      ? [start + at]
      : [],
  );
  return found.length === 1 ? found[0] : undefined;
}
