import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { UsageError, messageOf } from '../base/errors.js';
import { RECORD_FILE } from './format.js';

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
 * Makes the folder for a run's results, and never takes one that holds a run.
 * @param {string | null} chosen
 * @param {string} name for the default, `reports/<time>-<name>`
 */
export function createFolder(chosen, name) {
  const stem = join('reports', `${new Date().toISOString().replace(/[-:]|\..*/g, '')}-${name}`);
  for (let attempt = 1; ; attempt++) {
    const folder = chosen ?? (attempt === 1 ? stem : `${stem}-${attempt}`);
    if (
      chosen &&
      [RECORD_FILE, 'summary.json', 'report.html'].some((file) => existsSync(join(folder, file)))
    ) {
      throw new UsageError(`${folder} already holds a run, which is never overwritten; choose another --out`);
    }
    try {
      const isNew = makeFolders(resolve(folder));
      accessSync(`${folder}/.`, constants.W_OK);
      if (isNew || chosen) return folder;
    } catch (error) {
      throw new UsageError(`${describeWriteError(folder, error)}; choose another --out`);
    }
  }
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
