/** A run as the analysis takes it, put together from its entries: those of a file, or those of a run under way. */
import { completeHeader, completeTick, completeTrial } from './first-release.js';

/**
 * @template {import('./schema.js').Line['type']} Type
 * @typedef {import('./schema.js').Entry<Type>} Entry
 */
/**
 * @typedef {Entry<'trial'> & {
 *   givenUp: string[],
 *   target: Entry<'target'> | null,
 *   phases: Partial<Record<Entry<'phase'>['name'], number>>,
 *   connections: Entry<'connection'>[],
 *   samples: Entry<'sample'>[],
 *   live: Entry<'live'>[],
 *   ticks: Entry<'tick'>[],
 *   rosters: Entry<'rosters'>[],
 *   drains: Entry<'drain'>[],
 *   cutOffs: Entry<'cutOff'>[],
 *   returns: Entry<'returns'>[],
 *   restart?: Entry<'restart'>,
 *   profile: Entry<'profile'> | null,
 *   holders?: Entry<'holders'>,
 *   log?: Entry<'log'>,
 *   abort: Entry<'abort'> | null,
 *   end: Entry<'trialEnd'> | null,
 * }} StoredTrial
 */
/**
 * @typedef {object} StoredRun
 * @property {string} folder
 * @property {Required<Entry<'run'>>} header
 * @property {StoredTrial[]} trials
 * @property {string[]} notices
 * @property {import('../public.js').Status} status `interrupted` when the record has no last line
 * @property {number} damagedLines
 */

/** @type {Record<string, string>} the types of which a trial has many, and the list that each goes into */
const LISTS = {
  connection: 'connections',
  sample: 'samples',
  live: 'live',
  tick: 'ticks',
  rosters: 'rosters',
  drain: 'drains',
  cutOff: 'cutOffs',
  returns: 'returns',
};

/**
 * @param {string} folder
 * @param {Entry<'run'>} header
 * @returns {StoredRun}
 */
export function startRun(folder, header) {
  return {
    folder,
    header: completeHeader(header),
    trials: [],
    notices: [],
    status: 'interrupted',
    damagedLines: 0,
  };
}

/**
 * Trials run one after another, so a line belongs to the last trial begun.
 * @param {StoredRun} run
 * @param {import('./schema.js').Line} line
 * @returns {boolean} false when the line is out of place
 */
export function addLine(run, line) {
  const trial = /** @type {any} */ (run.trials.at(-1));
  if (line.type === 'tick') completeTick(line);
  if (line.type === 'notice') run.notices.push(line.text);
  else if (line.type === 'end') run.status = line.status;
  else if (line.type === 'trial') {
    const lists = /** @type {any} */ (Object.fromEntries(Object.values(LISTS).map((name) => [name, []])));
    run.trials.push({
      ...line,
      ...completeTrial(line),
      ...lists,
      target: null,
      phases: {},
      profile: null,
      abort: null,
      end: null,
    });
  } else if (trial && line.type === 'abort') trial.abort = line;
  else if (!trial || trial.end || line.type === 'run') return false;
  else if (line.type === 'phase') trial.phases[line.name] = line.atMs;
  else if (line.type in LISTS) trial[LISTS[line.type]].push(line);
  else {
    const { type, ...entry } = line;
    trial[type === 'trialEnd' ? 'end' : type] = entry;
  }
  return true;
}
