import { createHash } from 'node:crypto';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { UsageError, describeException } from '../base/errors.js';
import { findSyntaxError } from './syntax.js';
import { isModulePath } from './tweak-specs.js';
import { didYouMean } from './values.js';

/** @typedef {import('../public.js').Scenario} ScenarioModule */
/** @typedef {{ name: string, path: string, hash: string, bundled: boolean }} ScenarioFile */

const FOLDER = fileURLToPath(new URL('../../scenarios/', import.meta.url));

export function bundledScenarioNames() {
  return readdirSync(FOLDER).map((file) => basename(file, '.js'));
}

/**
 * @param {string} typed a bundled scenario's name, or a path
 * @returns {ScenarioFile}
 */
export function findScenario(typed) {
  const bundled = !isModulePath(typed);
  const path = bundled ? resolve(FOLDER, `${typed.toLowerCase()}.js`) : resolve(typed);
  if (!existsSync(path) || !/\.[cm]?[jt]s$/.test(path)) {
    const remedy = bundled
      ? didYouMean(typed, bundledScenarioNames())
      : `there is no JavaScript file ${path}`;
    throw new UsageError(`--scenario: cannot find "${typed}"; ${remedy}`);
  }
  const hash = createHash('sha256').update(readFileSync(path, 'utf8').replaceAll('\r\n', '\n')).digest('hex');
  return { name: basename(path, extname(path)), path, hash, bundled };
}

/**
 * @param {ScenarioFile} file
 * @returns {Promise<ScenarioModule>}
 */
export async function importScenario({ path, bundled }) {
  let module;
  try {
    module = await import(pathToFileURL(path).href);
  } catch (error) {
    throw new UsageError(
      `The scenario does not load: ${findSyntaxError(path) ?? describeException(error, path)}`,
    );
  }
  const steps = [module.default, module.login].filter((step) => step !== undefined);
  if (!bundled && (steps.length === 0 || steps.some((step) => typeof step !== 'function'))) {
    throw new UsageError(
      `${path} is not a scenario; export a default function, a function named login, or both`,
    );
  }
  for (const key of ['timers', 'counters']) {
    const names = module[key] ?? [];
    if (!Array.isArray(names) || names.some((name) => typeof name !== 'string')) {
      throw new UsageError(`${path}: export ${key} as a list of names, such as ['chat']`);
    }
  }
  return module;
}
