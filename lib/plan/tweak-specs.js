/** The `--tweak` language: `name`, `name:key=value`, `a+b`, paths, and lists of parameter values. */
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import {
  batch,
  broadcast,
  coalesce,
  dedupe,
  noRoster,
  relay,
  rooms,
  silent,
  stock,
} from '../../server/tweaks/index.js';
import { UsageError } from '../base/errors.js';
import { findSyntaxError } from './syntax.js';
import {
  didYouMean,
  parseDuration,
  parsePositiveDuration,
  parseSize,
  splitList,
  wholeNumber,
} from './values.js';

/** @typedef {{ name: string, path: string | null, options: Record<string, unknown> }} TweakPart */

/** What each bundled tweak declares about itself, by name. */
export const TWEAKS = Object.fromEntries(
  [stock, batch, dedupe, broadcast, coalesce, relay, rooms, silent, noRoster].map(({ meta }) => [
    meta.name,
    meta,
  ]),
);

/** @param {TweakPart} part a user's own tweak is installed when EasyRTC starts, and so needs that */
export const libraryOf = ({ name, path }) => (path ? 'easyrtc' : TWEAKS[name].library);

/**
 * What a combination of tweaks does to a server. Of a user's own tweak, only a `window` option is understood.
 * @param {TweakPart[]} parts
 */
export function describeTweaks(parts) {
  const metas = parts.flatMap(({ name, path }) => (path ? [] : TWEAKS[name]));
  return {
    /** The longest that a message or an update may be held back. */
    delayMs: parts.reduce((sum, part) => sum + delayOf(part), 0),
    /** Whether every client knows all who are in its room, or in its part of a split one. */
    keepsRosters: metas.every(({ rosters }) => rosters === 'right' || rosters === 'split'),
  };
}

/** @param {TweakPart} part */
function delayOf({ name, path, options }) {
  if (path) return Number(options.window) || 0;
  const { parameters, delayMs } = TWEAKS[name];
  const values = Object.entries(parameters).map(([key, each]) => [key, options[key] ?? each.default]);
  return delayMs(Object.fromEntries(values));
}

/**
 * @param {import('../../server/tweaks/tweak.js').TweakParameter} parameter
 * @param {string} text
 */
function parseParameter({ kind, least, most, default: fallback }, text) {
  if (kind === 'count') return wholeNumber(least, most)(text);
  if (kind === 'duration') {
    const ms = fallback === 0 ? parseDuration(text) : parsePositiveDuration(text);
    if (ms < least || ms > most) throw new Error(`expected a duration from ${least}ms to ${most / 1000}s`);
    return ms;
  }
  const bytes = parseSize(text);
  if (bytes < least || bytes > most)
    throw new Error(`expected a size from ${least / 2 ** 10}KiB to ${most / 2 ** 20}MiB`);
  return bytes;
}

/** @param {string} text */
export function isModulePath(text) {
  return !text.includes('=') && /[/\\]|\.[cm]?js$/.test(text);
}

/**
 * One label per variant. `rooms:size=10,20` and `rooms:size=[10,20]` both give two.
 * @param {string[]} items what was typed, split at its commas
 * @param {string} [protocol] the name of what the clients speak
 */
export function expandTweaks(items, protocol = 'easyrtc') {
  /** @type {string[]} */
  const specs = [];
  for (const item of items) {
    const last = specs.at(-1) ?? '';
    const open = /^(.*=)\[?([^=[\]+]*)\]?$/.exec(last);
    if (open && /^\d/.test(item) && !isModulePath(item))
      specs[specs.length - 1] = `${open[1]}[${open[2]},${item}]`;
    else if (open && /^\w+=/.test(item)) specs[specs.length - 1] = `${last}:${item}`;
    else specs.push(item);
  }
  const labels = specs.flatMap(expandBrackets);
  const parts = labels.flatMap(parseTweak);
  const unfit = protocol !== 'easyrtc' && parts.find((part) => libraryOf(part) === 'easyrtc');
  if (unfit) {
    throw new UsageError(
      `--tweak: ${unfit.name} is for EasyRTC, and does not apply to ${protocol}; use batch, which serves any server on ws or Socket.IO`,
    );
  }
  for (const path of new Set(parts.flatMap((part) => part.path ?? []))) {
    const fault = findSyntaxError(path);
    if (fault) throw new UsageError(`--tweak: ${fault}`);
  }
  return labels;
}

/**
 * @param {string} spec
 * @returns {string[]}
 */
function expandBrackets(spec) {
  const match = /^(.*?=)(\[[^[\]]*\])(.*)$/.exec(spec);
  return match ? splitList(match[2]).flatMap((value) => expandBrackets(match[1] + value + match[3])) : [spec];
}

/**
 * @param {string} label
 * @returns {TweakPart[]}
 */
export function parseTweak(label) {
  const parts = splitParts(label).map(parsePart);
  const owners = parts.filter(({ name, path }) => !path && TWEAKS[name].ownsFanOut).map(({ name }) => name);
  if (owners.length > 1) {
    throw new UsageError(
      `--tweak: ${owners.join(' and ')} both replace the room fan-out; compare them with a comma`,
    );
  }
  return parts;
}

/** @param {string} text */
const splitSettings = (text) => text.trim().split(/:(?![\\/])/);

/**
 * Splits at each `+` that is not in the path of a file. The longest such path wins.
 * @param {string} label
 * @returns {string[]}
 */
function splitParts(label) {
  const pieces = label.split('+');
  const last = pieces.findLastIndex((_, at) => {
    const [path] = splitSettings(pieces.slice(0, at + 1).join('+'));
    return at === 0 || (path.split('+').length > at && isModulePath(path) && existsSync(path));
  });
  const rest = pieces.splice(last + 1);
  return [pieces.join('+'), ...(rest.length > 0 ? splitParts(rest.join('+')) : [])];
}

/**
 * @param {string} text
 * @returns {TweakPart}
 */
function parsePart(text) {
  const [typed, ...settings] = splitSettings(text);
  const pairs = settings.map((setting) => {
    const match = /^(\w+)=(.+)$/.exec(setting);
    if (!match) throw new UsageError(`--tweak: expected name:key=value, not "${text}"`);
    return [match[1], match[2]];
  });
  if (isModulePath(typed)) {
    if (!existsSync(typed))
      throw new UsageError(`--tweak: there is no file ${resolve(typed)}; check the path`);
    // Numbers become numbers, unless that would change how they read, as with 007.
    const options = pairs.map(([key, value]) => [
      key,
      String(Number(value)) === value ? Number(value) : value,
    ]);
    return { name: typed, path: resolve(typed), options: Object.fromEntries(options) };
  }
  const name = typed.toLowerCase();
  if (!Object.hasOwn(TWEAKS, name)) {
    throw new UsageError(`--tweak: there is no tweak "${typed}"; ${didYouMean(name, Object.keys(TWEAKS))}`);
  }
  const { parameters } = TWEAKS[name];
  const options = pairs.map(([key, value]) => {
    if (!Object.hasOwn(parameters, key)) {
      const known = Object.keys(parameters).join(', ') || 'none';
      throw new UsageError(`--tweak: ${name} has no parameter "${key}"; it takes ${known}`);
    }
    try {
      return [key, parseParameter(parameters[key], value)];
    } catch (/** @type {any} */ error) {
      throw new UsageError(`--tweak: ${name}:${key}: ${error.message}, not "${value}"`);
    }
  });
  return { name, path: null, options: Object.fromEntries(options) };
}
