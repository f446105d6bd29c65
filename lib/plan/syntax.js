import { spawnSync } from 'node:child_process';
import { describeException } from '../base/errors.js';

/**
 * Node gives the line of a module's syntax error only when it checks the file itself.
 * @param {string} path
 * @returns {string | null} the error, with its file and line
 */
export function findSyntaxError(path) {
  const stack = String(spawnSync(process.execPath, ['--check', path]).stderr);
  const message = /^SyntaxError: .*/m.exec(stack)?.[0];
  if (!message) return null;
  const isModuleSyntax = /token 'export'|import statement/.test(message);
  return (
    describeException({ message, stack }, path) +
    (isModuleSyntax ? '; name it .mjs to use import and export' : '')
  );
}
