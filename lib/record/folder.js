import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, lstatSync, mkdirSync, readdirSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { UsageError, messageOf } from '../base/errors.js';
import { RECORD_FILE } from './format.js';

/** Everything that a run or a report writes beside the record: files, and folders with the names of their files. */
const FILES = [
  'summary.json',
  'summary.yaml',
  'junit.xml',
  'report.md',
  'report.html',
  'timeline.jsonl',
  'resources.csv',
  'connections.csv',
];
const FOLDERS = { charts: /\.png$/i, logs: /^server-\d+\.log$/i, profiles: /^trial-\d+\./i };

const CAUSES = new Map([
  ['EACCES', 'permission denied'],
  ['ENOTDIR', 'a file is in the way'],
  ['ENOSPC', 'the disk is full'],
  ['EFBIG', 'the file has reached the limit on its size'],
  ['EDQUOT', 'the disk quota is used up'],
  ['EROFS', 'the file system is read-only'],
  ['ENOENT', 'no folder can be made there'],
]);

/**
 * @param {string} folder
 * @param {any} error
 */
export function describeWriteError(folder, error) {
  return `Cannot write to ${folder}: ${CAUSES.get(error.code) ?? messageOf(error)}`;
}

/**
 * Writes a file whole or not at all, so that a failed write leaves the earlier one as it was.
 * @param {string} path
 * @param {Parameters<typeof writeFile>[1]} content
 */
export async function replaceFile(path, content) {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    await writeFile(draft, content);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

/**
 * Makes the folder for a run's results, and never takes one in which they would replace something.
 * @param {string | null} chosen
 * @param {string} name for the default, `reports/<time>-<name>`
 */
export function createFolder(chosen, name) {
  const stem = join('reports', `${new Date().toISOString().replace(/[-:]|\..*/g, '')}-${name}`);
  for (let attempt = 1; ; attempt++) {
    const folder = chosen ?? (attempt === 1 ? stem : `${stem}-${attempt}`);
    if (chosen) refuseTaken(chosen);
    try {
      const isNew = makeFolders(resolve(folder));
      accessSync(`${folder}/.`, constants.W_OK);
      if (isNew || chosen) return folder;
    } catch (error) {
      throw new UsageError(`${describeWriteError(folder, error)}; choose another --out`);
    }
  }
}

/** @param {string} folder */
function refuseTaken(folder) {
  const holds = (/** @type {string} */ name) => {
    try {
      return Boolean(lstatSync(join(folder, name)));
    } catch {
      return false;
    }
  };
  if (holds(RECORD_FILE))
    throw new UsageError(`${folder} already holds a run, which is never overwritten; choose another --out`);
  const inFolders = Object.entries(FOLDERS).flatMap(([name, pattern]) => {
    try {
      return readdirSync(join(folder, name)).flatMap((file) => (pattern.test(file) ? join(name, file) : []));
    } catch {
      // It is missing, or it is no folder that we can use.
      return [name];
    }
  });
  const taken = [...FILES, ...inFolders].find(holds);
  if (taken)
    throw new UsageError(
      `${folder} already holds ${taken}, which would be overwritten; choose another --out`,
    );
}

/**
 * Node's own recursive mkdir never returns on a path under /proc.
 * @param {string} path
 * @returns {boolean} false when it was there already
 */
function makeFolders(path) {
  if (!existsSync(dirname(path))) makeFolders(dirname(path));
  try {
    mkdirSync(path);
    return true;
  } catch (/** @type {any} */ error) {
    if (error.code === 'EEXIST') return false;
    throw error;
  }
}
