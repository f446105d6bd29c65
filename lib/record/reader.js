import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { UsageError, messageOf } from '../base/errors.js';
import { FORMAT_VERSION, RECORD_FILE } from './format.js';
import { SCHEMAS } from './schema.js';

/**
 * @template {keyof SCHEMAS} Type
 * @typedef {import('./schema.js').Entry<Type>} Entry
 */
/**
 * @typedef {Entry<'trial'> & {
 *   target: Entry<'target'> | null,
 *   phases: Partial<Record<Entry<'phase'>['name'], number>>,
 *   connections: Entry<'connection'>[],
 *   samples: Entry<'sample'>[],
 *   live: Entry<'live'>[],
 *   ticks: Entry<'tick'>[],
 *   rosters: Entry<'rosters'>[],
 *   profile: Entry<'profile'> | null,
 *   end: Entry<'trialEnd'> | null,
 * }} StoredTrial
 */
/**
 * @typedef {object} StoredRun
 * @property {string} folder
 * @property {Entry<'run'>} header
 * @property {StoredTrial[]} trials
 * @property {string[]} notices
 * @property {import('../public.js').Status} status `interrupted` when the record has no last line
 * @property {number} damagedLines
 */

const MAX_LINE_CHARACTERS = 64e6;
const LISTS = {
  connection: 'connections',
  sample: 'samples',
  live: 'live',
  tick: 'ticks',
  rosters: 'rosters',
};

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
        if (!run) run = startRun(folder, parseJson(line));
        else if (line.trim() && !addEntry(run, parseJson(line))) run.damagedLines++;
      }
    }
  } catch (/** @type {any} */ error) {
    if (error instanceof UsageError) throw error;
    const cause =
      error.code === 'ENOENT' ? `there is no ${RECORD_FILE}; name the folder of a run` : messageOf(error);
    throw new UsageError(`Cannot read the run ${path}: ${cause}`);
  }
  return run ?? startRun(path, null);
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
function startRun(folder, first) {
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
  return { folder, header, trials: [], notices: [], status: 'interrupted', damagedLines: 0 };
}

/**
 * Trials run one after another, so a line belongs to the last trial begun.
 * @param {StoredRun} run
 * @param {any} line
 * @returns {boolean} false when the line is damaged
 */
function addEntry(run, line) {
  const type = /** @type {keyof SCHEMAS} */ (line?.type);
  if (typeof type !== 'string') return false;
  if (!Object.hasOwn(SCHEMAS, type)) return true;
  const entry = /** @type {any} */ (SCHEMAS[type].safeParse(line).data);
  const trial = /** @type {any} */ (run.trials.at(-1));
  if (!entry) return false;
  if (type === 'notice') run.notices.push(entry.text);
  else if (type === 'end') run.status = entry.status;
  else if (type === 'trial') {
    const lists = Object.fromEntries(Object.values(LISTS).map((name) => [name, []]));
    run.trials.push({ ...entry, ...lists, target: null, phases: {}, profile: null, end: null });
  } else if (!trial || trial.end || type === 'run') return false;
  else if (type === 'phase') trial.phases[entry.name] = entry.atMs;
  else if (type === 'trialEnd') trial.end = entry;
  else if (type === 'target' || type === 'profile') trial[type] = entry;
  // The object that JSON.parse made takes half the memory of the schema's copy, which tells at a million rows.
  else trial[LISTS[type]].push(Object.assign(line, entry));
  return true;
}
