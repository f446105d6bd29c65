import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UsageError, messageOf } from '../base/errors.js';
import { FORMAT_VERSION, RECORD_FILE } from './format.js';
import { SCHEMAS } from './schema.js';
import { addLine, startRun } from './stored-run.js';

/** @typedef {import('./stored-run.js').StoredRun} StoredRun */

const MAX_LINE_CHARACTERS = 64e6;

/**
 * Reads a run up to its last whole line. Damaged lines are skipped and counted.
 * @param {string} path a run's folder, or a file in it
 * @returns {Promise<StoredRun>}
 */
export async function readRun(path) {
  /** @type {StoredRun | undefined} */
  let run;
  try {
    const folder = (await stat(path)).isDirectory() ? path : dirname(path);
    let rest = '';
    for await (const chunk of createReadStream(join(folder, RECORD_FILE), 'utf8')) {
      const lines = chunk.split('\n');
      lines[0] = rest + lines[0];
      rest = lines.pop().slice(0, MAX_LINE_CHARACTERS);
      for (const line of lines) {
        if (!run) run = openRun(folder, parseJson(line));
        else if (line.trim() && !addChecked(run, parseJson(line))) run.damagedLines++;
      }
    }
  } catch (/** @type {any} */ error) {
    if (error instanceof UsageError) throw error;
    const cause =
      error.code === 'ENOENT' ? `there is no ${RECORD_FILE}; name the folder of a run` : messageOf(error);
    throw new UsageError(`Cannot read the run ${path}: ${cause}`);
  }
  return run ?? openRun(path, null);
}

/** @param {string} line */
function parseJson(line) {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}

/**
 * @param {string} folder
 * @param {any} first
 * @returns {StoredRun}
 */
function openRun(folder, first) {
  if (typeof first?.formatVersion === 'number' && first.formatVersion > FORMAT_VERSION) {
    throw new UsageError(
      `${basename(folder)} has format version ${first.formatVersion}, and this signalbench reads up to ${FORMAT_VERSION}; upgrade signalbench`,
    );
  }
  const { data: header } = SCHEMAS.run.safeParse(first);
  if (!header)
    throw new UsageError(
      `The first line of ${RECORD_FILE} in ${folder} is damaged, or it is not a signalbench record`,
    );
  return startRun(folder, header);
}

/**
 * @param {StoredRun} run
 * @param {any} line
 * @returns {boolean} false when the line is damaged
 */
function addChecked(run, line) {
  const type = /** @type {keyof SCHEMAS} */ (line?.type);
  if (typeof type !== 'string') return false;
  if (!Object.hasOwn(SCHEMAS, type)) return true;
  const entry = SCHEMAS[type].safeParse(line).data;
  if (!entry) return false;
  // The object that JSON.parse made takes half the memory of the schema's copy, which tells at a million rows.
  return addLine(run, Object.assign(type === 'connection' ? line : { type }, entry));
}
