/** Finds what may be secret in a shell command and in the variables that it runs with. */
import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { isHarmlessName, isPath, isSecretName, looksRandom, readVariable } from './variables.js';

/** @typedef {ReturnType<typeof readVariable>} Reading */

/** An operator, or a word with its quotes. A quote that is never closed runs to the end. */
const TOKEN = /[;&|<>()\n]|(?:"(?:\\.|[^"\\])*"?|'[^']*'?|`[^`]*`?|\\.?|\$\([^)]*\)?|[^\s;&|<>()"'`\\])+/gs;
const QUOTED = /"((?:\\.|[^"\\])*)"?|'([^']*)'?|\\(.)/gs;
const ASSIGNMENT = /^(-*[A-Za-z_][\w.-]*)=(.*)$/s;
/** The flags of launchers after which comes a program, a module or another command, and no secret. */
const LAUNCHING_FLAG =
  /^-(l?c|m|r|y|it|-(rm|init|silent|yes|workspace|filter|require|import|loader|watch|inspect|(no|enable|expose|experimental|trace)-.+))$/;
/** As in `mysql -pPASSWORD`, but not Go's `-listen` or `-password`, nor Java's `-Xmx1g`. */
const JOINED_VALUE = /^-(?!X|pass|[a-oq-z][a-z-]*$)[A-Za-z].{4}/;
const LAUNCHING_WORD = /^(node|npm|npx|tsx|python3?|run|start|dev|serve|up|exec)$/;
/** A word with no name before it says what to run, if it is no more than this. */
const PROGRAM_WORD = /^([\w@:./\\~$*!+[\]-]*|\$?\{\w*\}?|\})$/;

/** @param {string} word */
const unquote = (word) =>
  word.replace(
    QUOTED,
    (_, double, single, escaped) => double?.replace(/\\(["\\$`])/g, '$1') ?? single ?? escaped,
  );

/**
 * @param {string} command
 * @returns {Reading}
 */
export function readCommand(command) {
  /** @type {string[]} */
  const secrets = [];
  let flag = '';
  const shown = command.replace(TOKEN, (token) => {
    const isOperator = /^[;&|<>()\n]$/.test(token);
    if (token === '\\\n') return token;
    const word = unquote(token);
    const read = isOperator ? { shown: word, secrets: [] } : readWord(flag, word);
    flag = /^(--[a-z][\w.-]*|-[a-z][a-z-]*)$/i.test(word) ? word : '';
    secrets.push(...read.secrets);
    if (read.shown === word) return token;
    return /[\s;&|<>()]/.test(read.shown) ? `'${read.shown.replaceAll("'", "'\\''")}'` : read.shown;
  });
  return { shown, secrets };
}

/**
 * @param {string} flag the one before this word, if there is one
 * @param {string} word
 * @returns {Reading}
 */
function readWord(flag, word) {
  const isFlag = /^-(-|[a-z][a-z-]*$)/i.test(word);
  if (isSecretName(flag) && !LAUNCHING_FLAG.test(flag) && !isFlag) return readVariable(flag, word);
  if (LAUNCHING_FLAG.test(flag) && /\s/.test(word)) return readCommand(word);
  const [, name, value] = ASSIGNMENT.exec(word) ?? [];
  // Base64 may end in what looks like an assignment.
  const isValue = flag && flag !== '-e' && !LAUNCHING_FLAG.test(flag) && !word.startsWith('-');
  if (name && !isValue && !looksRandom(name)) return after(`${name}=`, readValue(name, value));
  if (JOINED_VALUE.test(word)) return after(word.slice(0, 2), readValue(word.slice(0, 2), word.slice(2)));
  if (isFlag || word.startsWith('-X') || LAUNCHING_WORD.test(word)) return { shown: word, secrets: [] };
  if (flag && !LAUNCHING_FLAG.test(flag)) return readValue(flag, word);
  if (isPath(word) || (PROGRAM_WORD.test(word) && !word.includes('://') && !looksRandom(word)))
    return { shown: word, secrets: [] };
  const isCommand = /^[^{[].*\s/s.test(word) && word.match(TOKEN)?.[0] !== word;
  return isCommand ? readCommand(word) : readVariable('argument', word);
}

/**
 * A harmless name may hold further flags, as NODE_OPTIONS does, or a variable, as `--env` does.
 * @param {string} name
 * @param {string} value
 */
const readValue = (name, value) =>
  isHarmlessName(name) && /^-|^[\w.-]+=/.test(value) ? readCommand(value) : readVariable(name, value);

/** @type {(lead: string, reading: Reading) => Reading} */
const after = (lead, { shown, secrets }) => ({ shown: lead + shown, secrets });

/** @param {Record<string, string | undefined>} variables */
export const secretsInVariables = (variables) =>
  Object.entries(variables).flatMap(([name, value]) => readValue(name, value ?? '').secrets);

/**
 * The secrets in the command, in the package's scripts that it runs, which npm prints, and in its `.env` files.
 * @param {string} command
 * @returns {string[]}
 */
export function secretsOfCommand(command) {
  const wordsIn = (/** @type {string} */ text) => text.split(/[\s;&|()='"]+/);
  const words = wordsIn(command);
  const folder = words.find((_, at) => ['cd', '--prefix'].includes(words[at - 1])) ?? '.';
  /** @type {(file: string, parse: (text: string) => any) => Record<string, string>} */
  const read = (file, parse) => {
    try {
      const path = resolve(folder, file);
      return (statSync(path).isFile() && parse(readFileSync(path, 'utf8'))) || {};
    } catch {
      return {};
    }
  };
  const scripts = Object.entries(read('package.json', (text) => JSON.parse(text).scripts));
  const commands = new Set([command]);
  for (const each of commands) {
    for (const [name, script] of scripts)
      if (wordsIn(each).includes(name.replace(/^(pre|post)(?=start)/, ''))) commands.add(String(script));
  }
  const files = ['.env', ...[...commands].flatMap(wordsIn).filter((word) => /\.env(\.\w+)?$/.test(word))];
  return [
    ...[...commands].flatMap((each) => readCommand(each).secrets),
    ...files.flatMap((file) => secretsInVariables(read(file, parseEnv))),
  ];
}
