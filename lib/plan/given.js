/** Options as they were given, by flags, a plan file or a program: sorted by option, then parsed. */
import { UsageError } from '../base/errors.js';
import { HIDDEN } from '../base/secrets.js';
import { OPTIONS, appliesTo, findOption } from './options.js';
import { didYouMean, parseBoolean, splitList } from './values.js';

/** @typedef {import('./options.js').Option} Option */
/**
 * @typedef {object} Entry
 * @property {string[]} texts
 * @property {string} source how a message names it, such as `--rate` or `plan.yaml, line 3: rate`
 * @property {string[]} [written] the texts before environment variables were filled in
 */
/** @typedef {Map<string, Entry>} Given by flag */

/**
 * @param {string} command
 * @param {Record<string, unknown>} input
 * @param {(name: string, typed?: string) => string} [sourceOf]
 * @returns {Given}
 */
export function collectGiven(command, input, sourceOf = (name) => `${name.length > 1 ? '--' : '-'}${name}`) {
  /** @type {Given} */
  const given = new Map();
  for (const [name, value] of Object.entries(input)) {
    if (value === undefined || value === null) continue;
    const option = findOption(name);
    if (!option) throw unknownOption(command, name, sourceOf);
    const source = sourceOf(name);
    if (!appliesTo(option, command)) {
      throw new UsageError(
        `${source} does not apply to ${command}; "signalbench ${command} --help" lists what does`,
      );
    }
    const texts = [...(given.get(option.flag)?.texts ?? []), ...toTexts(option, value, source)];
    // A value that starts with a dash is read as the next flag, which must not be named: it may be a secret.
    if (texts.includes('') && source.startsWith('-'))
      throw new UsageError(`${source} needs a value; write one that starts with a dash as ${source}=VALUE`);
    if (texts.length > 0) given.set(option.flag, { texts, source });
  }
  return given;
}

/**
 * @param {string} command
 * @param {string} typed
 * @param {(name: string, typed?: string) => string} sourceOf
 */
function unknownOption(command, typed, sourceOf) {
  // What follows a space or a colon is a value that has run into the name, and may be a secret.
  const name = typed.replace(/[^\w-].*/s, '');
  const source = sourceOf(name, typed);
  if (findOption(name)) return new UsageError(`${source} has run into its value; write ${source}=VALUE`);
  const prefix = source.startsWith('-') ? '--' : '';
  const flags = OPTIONS.filter((known) => appliesTo(known, command)).map(({ flag }) => prefix + flag);
  const remedy = didYouMean(prefix + name, flags, `"signalbench ${command} --help" lists them`);
  return new UsageError(`${source} is not an option; ${remedy}`);
}

/**
 * @param {Option} option
 * @param {any} value
 * @param {string} source
 * @returns {string[]}
 */
function toTexts(option, value, source) {
  return [value].flat().flatMap((item) => {
    if (typeof item !== 'object') return String(item) || (option.bare ?? '');
    const isMap = item && option.redact && Object.values(item).every((inner) => typeof inner !== 'object');
    if (!isMap) throw new UsageError(`${source}: expected a plain value or a list of them`);
    return Object.entries(item).map(([key, inner]) => `${key}=${inner}`);
  });
}

/**
 * @param {Option} option
 * @param {Entry} entry
 * @returns {any} a list for an option that sweeps or repeats, or else one value
 */
function parseEntry(option, { texts, source, written = texts }) {
  const { kind, parse = kind === 'switch' ? parseBoolean : String } = option;
  /** @type {<T>(text: string, read: (text: string) => T) => T} */
  const attempt = (text, read) => {
    if (text.trim() === '') throw new UsageError(`${source} needs a value`);
    try {
      return read(text);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      // What came from the environment is not shown, in case the wrong variable was named.
      const shown = String(written) === String(texts) ? text : written.join(',');
      const quoted = hideSecrets(option, shown).slice(0, 80);
      throw new UsageError(`${source}: ${error.message}${quoted === HIDDEN ? '' : `, not "${quoted}"`}`);
    }
  };
  const items = kind === 'sweep' ? texts.flatMap((text) => attempt(text, splitList)) : texts;
  const parsed = items.map((text) => attempt(text, parse));
  if (kind === 'sweep' || kind === 'repeated') return parsed;
  if (new Set(texts).size > 1)
    throw new UsageError(`${source} takes one value, and was given ${texts.length}`);
  return parsed[0];
}

/**
 * Every option's value, by key: what was given, or else the default, or else null.
 * @param {Given} given
 * @returns {Record<string, any>}
 */
export function parseGiven(given) {
  return Object.fromEntries(
    OPTIONS.map((option) => {
      const entry = given.get(option.flag) ?? (option.fallback && { texts: [option.fallback], source: '' });
      const nothing = { sweep: [null], repeated: [], switch: false, one: null }[option.kind ?? 'one'];
      return [option.key, entry ? parseEntry(option, entry) : nothing];
    }),
  );
}

/**
 * An option's text as it may be stored and shown.
 * @param {Option} option
 * @param {string} text
 */
export function hideSecrets(option, text) {
  return option.redact?.hide(text) ?? text;
}
