/** The command that follows a stored run: its flags with some changes, checked as any plan is. */
import { UsageError } from '../base/errors.js';
import { refuseConflicts, refuseIdleGates, refuseLists } from './conflicts.js';
import { collectGiven, parseGiven } from './given.js';
import { appliesTo, findOption } from './options.js';
import { parseThresholds } from './thresholds.js';
import { splitList } from './values.js';

/** @typedef {import('../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {Record<string, string | number | true | string[] | null>} Changes by flag; null drops it */

/**
 * @param {Header} header
 * @returns {Record<string, string[]>} by flag. A switch that is on has the text `true`
 */
export function optionsOf({ flags, conditions }) {
  /** @type {Record<string, string[]>} */
  const options = {};
  for (const text of flags) {
    const [, flag, value = 'true'] = /^--([^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (findOption(flag ?? '') && (flag !== 'seed' || conditions.isSeedTyped))
      (options[flag] ??= []).push(value);
  }
  return options;
}

/**
 * The changes that leave one variant of a run that has several.
 * @param {Header} header
 * @param {import('../public.js').Params} params
 * @returns {Changes}
 */
export function narrowTo(header, params) {
  if (header.variants.length < 2) return {};
  const options = optionsOf(header);
  const lists = Object.entries(options).flatMap(([flag, [text]]) => {
    const { kind, key, parse = String } = /** @type {import('./options.js').Option} */ (findOption(flag));
    const value = params[/** @type {keyof typeof params} */ (key)];
    // What a plan took from the environment is stored by its name, and cannot be read here.
    if (kind !== 'sweep' || text.includes('${')) return [];
    return [[flag, splitList(text).find((each) => String(parse(each)) === String(value)) ?? String(value)]];
  });
  const at = [...new Set(header.variants.map(({ server }) => server))].indexOf(params.server);
  return { ...Object.fromEntries(lists), 'server-cmd': options['server-cmd']?.[at] ?? null, label: null };
}

/**
 * @param {Header} header
 * @param {string} command
 * @param {Changes} changes
 * @returns {string[] | null} null when that is the command just run, or one that would be refused
 */
export function nextCommand(header, command, changes) {
  const before = optionsOf(header);
  const after = Object.fromEntries(
    Object.entries({ ...before, ...changes }).flatMap(([flag, value]) =>
      value !== null && appliesTo(/** @type {import('./options.js').Option} */ (findOption(flag)), command)
        ? [[flag, [value].flat().map(String)]]
        : [],
    ),
  );
  const [was, is] = [toWords(header.command, before), toWords(command, after)];
  const isSame = String(was.toSorted()) === String(is.toSorted());
  // Flags with a hidden secret in them cannot be checked, before or after.
  return isSame || (isAccepted(header.command, before, header) && !isAccepted(command, after, header))
    ? null
    : is;
}

/** @type {(command: string, options: Record<string, string[]>) => string[]} */
const toWords = (command, options) => [
  ...(command === 'run' ? [] : [command]),
  ...Object.entries(options).flatMap(([flag, texts]) =>
    texts.map((text) =>
      text === 'true' && findOption(flag)?.kind === 'switch' ? `--${flag}` : `--${flag}=${text}`,
    ),
  ),
];

/** @type {(command: string, options: Record<string, string[]>, header: Header) => boolean} */
function isAccepted(command, options, { scenario }) {
  try {
    const given = collectGiven(command, options);
    const values = parseGiven(given);
    refuseConflicts(given, values);
    refuseLists(command, values);
    refuseIdleGates(command, values, parseThresholds(values.thresholds, scenario));
    return true;
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}
