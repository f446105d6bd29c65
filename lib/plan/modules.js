/** Scenarios, protocols and parsers: finding one by its name or path, and learning what it exports. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { basename, extname, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Child } from '../base/child.js';
import { UsageError, withDeadline } from '../base/errors.js';
import { findSyntaxError } from './syntax.js';
import { isModulePath } from './tweak-specs.js';
import { didYouMean } from './values.js';

/** @typedef {{ kind: 'scenario' | 'protocol' | 'parser', name: string, path: string, hash: string, bundled: boolean }} ModuleFile */
/** @typedef {{ functions: string[], values: Record<string, any> }} Exports a function in an exported object is listed as `object.name` */

/** A bundled scenario or parser is a file in its folder, and a bundled protocol a folder with an index.js. */
const BUNDLED = {
  scenario: { folder: '../../scenarios/', ending: '.js' },
  protocol: { folder: '../protocols/', ending: '/index.js' },
  parser: { folder: '../protocols/socket-io/parsers/', ending: '.js' },
};
/** A short `--timeout` is meant for the clients, not for a module that reads a file as it loads. */
const LEAST_LOAD_MS = 5000;

/** @type {(kind: ModuleFile['kind'], name: string) => string} */
const bundledPath = (kind, name) =>
  resolve(fileURLToPath(new URL(BUNDLED[kind].folder, import.meta.url)), name + BUNDLED[kind].ending);

/** @param {ModuleFile['kind']} kind */
export function bundledNames(kind) {
  return readdirSync(new URL(BUNDLED[kind].folder, import.meta.url))
    .map((file) => basename(file, '.js'))
    .filter((name) => existsSync(bundledPath(kind, name)));
}

/**
 * @param {ModuleFile['kind']} kind
 * @param {string} typed a bundled module's name, or a path
 * @returns {ModuleFile}
 */
export function findModule(kind, typed) {
  const bundled = !isModulePath(typed);
  const path = bundled ? bundledPath(kind, typed.toLowerCase()) : resolve(typed);
  if (!existsSync(path) || !/\.[cm]?[jt]s$/.test(path)) {
    const remedy = bundled ? didYouMean(typed, bundledNames(kind)) : `there is no JavaScript file ${path}`;
    throw new UsageError(`--${kind}: cannot find "${typed}"; ${remedy}`);
  }
  const hash = createHash('sha256').update(readFileSync(path, 'utf8').replaceAll('\r\n', '\n')).digest('hex');
  return { kind, name: bundled ? typed.toLowerCase() : basename(path, extname(path)), path, hash, bundled };
}

/**
 * @param {Pick<ModuleFile, 'path'>} file
 * @returns {Promise<any>}
 */
export const importModule = ({ path }) => import(pathToFileURL(path).href);

/**
 * @param {Record<string, unknown>} module
 * @returns {Exports}
 */
export function exportsOf(module) {
  const entries = Object.entries(module);
  const methods = entries.flatMap(([name, value]) =>
    value?.constructor === Object ? Object.entries(value).map(([key, each]) => [`${name}.${key}`, each]) : [],
  );
  return {
    functions: [...entries, ...methods]
      .filter(([, value]) => typeof value === 'function')
      .map(([name]) => name),
    values: Object.fromEntries(entries.filter(([, value]) => typeof value !== 'function')),
  };
}

/**
 * A user's module is loaded in a process of its own, so that nothing it does at its top level can end or hold up this one.
 * @param {ModuleFile} file
 * @param {string[]} wanted the exports whose values are needed; they must be plain data
 * @param {number} [timeoutMs]
 * @returns {Promise<Exports>}
 */
export async function readExports(file, wanted, timeoutMs = 0) {
  if (file.bundled) return exportsOf(await importModule(file));
  const { kind, path } = file;
  const limitMs = Math.max(timeoutMs, LEAST_LOAD_MS);
  const child = Child.fork(new URL('./module-reader.js', import.meta.url));
  const ended = child.ended.then((how) => [{ fault: `its process ${how} (${path})` }]);
  child.send({ path, wanted });
  const [{ fault, exports }] = await withDeadline(
    Promise.race([once(child.process, 'message'), ended]),
    limitMs,
    'setup',
  )
    .catch(() => [{ fault: `its top level had not finished after ${limitMs / 1000} s (${path})` }])
    .finally(() => child.stop());
  if (!exports) throw new UsageError(`The ${kind} does not load: ${findSyntaxError(path) ?? fault}`);
  return exports;
}
