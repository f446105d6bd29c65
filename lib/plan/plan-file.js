import { dirname, isAbsolute, join } from 'node:path';
import { UsageError } from '../base/errors.js';
import { collectGiven } from './given.js';
import { parsePlan } from './plan-yaml.js';
import { readTextFile } from './text-file.js';
import { isModulePath } from './tweak-specs.js';

const MAX_PLAN_BYTES = 1e6;
const VARIABLE = /\$(\$?)\{(\w+)(?::-([^}]*))?\}/g;

/**
 * Reads a YAML or JSON plan, fills in `${NAME}` and `${NAME:-default}`, and makes its paths start from its folder.
 * @param {string} command
 * @param {string} path
 * @returns {import('./given.js').Given}
 */
export function readPlanFile(command, path) {
  const { options, lines } = parsePlan(readTextFile(path, MAX_PLAN_BYTES).replace(/\r\n?/g, '\n'), path);
  const given = collectGiven(
    command,
    options,
    (name, key = name) => `${path}, line ${lines.get(key)}: ${name}`,
  );
  if (given.has('plan')) throw new UsageError(`${path}: a plan cannot name another plan; remove that key`);
  const locate = (/** @type {string} */ file) => (isAbsolute(file) ? file : join(dirname(path), file));
  for (const [flag, entry] of given) {
    const written = entry.texts;
    entry.texts = written.map((text) => fillVariables(text, entry.source, flag === 'server-cmd'));
    if (['baseline', 'users', 'ca', 'cert', 'key'].includes(flag)) {
      entry.texts = entry.texts.map(locate);
    } else if (['scenario', 'protocol', 'tweak', 'parser'].includes(flag)) {
      entry.texts = entry.texts.map((text) =>
        text.replace(/[^,+:[\] ][^,+:[\]]*/g, (part) => (isModulePath(part) ? locate(part) : part)),
      );
    } else {
      entry.written = written;
    }
  }
  return given;
}

/**
 * @param {string} text
 * @param {string} source
 * @param {boolean} isCommand there `${PORT}` is left for the shell
 */
function fillVariables(text, source, isCommand) {
  return text.replace(VARIABLE, (whole, escaped, name, fallback) => {
    if (escaped) return whole.slice(1);
    if (isCommand && name === 'PORT') return whole;
    const value = process.env[name] || fallback;
    if (value === undefined) throw new UsageError(`${source} needs the environment variable ${name}; set it`);
    return value;
  });
}
